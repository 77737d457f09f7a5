// Each line that ends in a name makes one call of its kind in each round, through the standard
// library. The last waits for a lock.
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::Mutex;

static GUARDED : Mutex<u32> = Mutex::new (0);
static HELD : AtomicBool = AtomicBool::new (false);
static WANTED : AtomicBool = AtomicBool::new (false);

fn keep<T>(pointer : *const T)
{
    unsafe
    {
        std::arch::asm !("/* {} */", in(reg)pointer)
    }
}

#[inline(never)]
fn allocate(rounds : usize)
{
    for
        i in 0..rounds
        {
            let numbers : Vec<u64> = Vec::with_capacity(100 + i);              // vector
            let text = String::from("some words");                             // string
            let squares : Vec<usize> = (0..10 + i).map(| n | n * n).collect(); // collect
            keep(numbers.as_ptr());
            keep(text.as_ptr());
            keep(squares.as_ptr());
        }
}

#[inline(never)]
fn write_lines(rounds : usize)
{
    let mut out = std::io::LineWriter::new (std::fs::File::create("/dev/null").unwrap());
    for
        i in 0..rounds
        {
            writeln !(out, "{}", i).unwrap(); // stream
        }
}

fn hold_until_main_sleeps()
{
    let _guard = GUARDED.lock().unwrap();
    HELD.store(true, SeqCst);
    let path = format !("/proc/self/task/{}/stat", std::process::id());
    while
        !WANTED.load(SeqCst) || !std::fs::read_to_string(&path).unwrap().contains(") S ")
        {
            std::thread::yield_now();
        }
}

fn main()
{
    let rounds : usize = std::env::args().nth(1).unwrap().parse().unwrap();
    allocate(rounds);
    write_lines(rounds);
    let other = std::thread::spawn(move || {
        for
            _ in 0..rounds
            {
                let boxed = Box::new ([1u8; 64]); // thread
                keep(boxed.as_ptr());
            }
        hold_until_main_sleeps();
    });
    while
        !HELD.load(SeqCst)
        {
            std::thread::yield_now();
        }
    WANTED.store(true, SeqCst);
    *GUARDED.lock().unwrap() += 1; // guard
    other.join().unwrap();
}

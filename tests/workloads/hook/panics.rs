// Panics through a traced call three times, and calls on after each.
#[link(name = "work")]
extern "C-unwind" {
    fn work_through(callback: extern "C-unwind" fn(i32) -> i32, value: i32) -> i32;
    fn work_step(value: i32) -> i32;
}

extern "C-unwind" fn fail(_: i32) -> i32 {
    panic!("failed")
}

fn main() {
    let mut caught = 0;
    for _ in 0..std::env::args().count() * 3 {
        if std::panic::catch_unwind(|| unsafe { work_through(fail, 0) }).is_err() {
            caught = unsafe { work_step(caught) };
        }
    }
    println!("{}", caught);
}

// Prints "NAME CALLS" for its own functions, as tally.h does.
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static CHECKS: AtomicUsize = AtomicUsize::new(0);
static TOTALS: AtomicUsize = AtomicUsize::new(0);

mod shop {
    #[inline(never)]
    pub fn check(n: usize) -> usize {
        super::CHECKS.fetch_add(1, super::Relaxed);
        assert!(n % 5 != 4);
        n * 2
    }

    #[inline(never)]
    pub fn total(n: usize) -> usize {
        super::TOTALS.fetch_add(1, super::Relaxed);
        let all: Vec<usize> = (0..n % 7).map(check).collect();
        all.iter().sum()
    }
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let sum: usize = (0..20 * std::env::args().count())
        .map(|n| std::panic::catch_unwind(|| shop::total(n)).unwrap_or(1))
        .sum();
    eprintln!("{}", sum);
    println!("panicking::shop::check {}", CHECKS.load(Relaxed));
    println!("panicking::shop::total {}", TOTALS.load(Relaxed));
}

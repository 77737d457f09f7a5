// Built for size, these are shorter than a jump, and nothing lies between them.
#[inline(never)]
fn add_one(x: u32) -> u32 {
    x.wrapping_add(1)
}

#[inline(never)]
fn add_two(x: u32) -> u32 {
    x.wrapping_add(2)
}

fn main() {
    let count = std::env::args().count() as u32;
    println!("{}", add_one(count) + add_two(count));
}

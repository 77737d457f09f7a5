// Threads that count words, and send their tallies down a channel.
use std::collections::BTreeMap;
use std::sync::mpsc;
use std::thread;

fn tally(batch: u64) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for i in 0..2000 {
        *counts.entry(format!("word{}", (batch + i * i) % 701)).or_insert(0) += 1;
    }
    counts
}

fn main() {
    let (sender, receiver) = mpsc::sync_channel(4);
    for first in 0..3 {
        let sender = sender.clone();
        thread::spawn(move || (first..360).step_by(3).for_each(|n| sender.send(tally(n)).unwrap()));
    }
    drop(sender);
    println!("{}", receiver.iter().map(|counts| counts.len()).sum::<usize>());
}

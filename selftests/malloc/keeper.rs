// SPDX-License-Identifier: GPL-2.0-only
// Answers as session.c does.
use std::io::BufRead;

#[inline(never)]
fn keep_session(kept: &mut Vec<Vec<u8>>) {
    kept.push(vec![1u8; 4000]);
}

fn main() {
    let mut kept = Vec::with_capacity(10_000);
    for line in std::io::stdin().lock().lines() {
        for _ in 0..line.unwrap().parse().unwrap_or(0) {
            keep_session(&mut kept);
        }
        println!("{:x}", std::process::id());
    }
}

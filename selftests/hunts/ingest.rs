// SPDX-License-Identifier: GPL-2.0-only
// One subscriber never reads its channel, which has no bound. The program answers as requests.h does.
use std::collections::VecDeque;
use std::io::BufRead;
use std::sync::mpsc::{channel, Sender};

#[inline(never)]
fn decode() -> Vec<u8> {
    vec![1; 12000]
}

#[inline(never)]
fn publish(subscribers: &[Sender<Vec<u8>>], event: &Vec<u8>) {
    for subscriber in subscribers {
        subscriber.send(event.clone()).unwrap(); // grows
    }
}

#[inline(never)]
fn index(window: &mut VecDeque<Vec<u8>>, event: Vec<u8>) {
    window.push_back(event);
    if window.len() > 200 {
        window.pop_front();
    }
}

fn main() {
    let (store, stored) = channel();
    let (audit, _audited) = channel();
    let subscribers = [store, audit];
    let mut window = VecDeque::new();

    for line in std::io::stdin().lock().lines() {
        for _ in 0..line.unwrap().parse().unwrap() {
            let event = decode();
            publish(&subscribers, &event);
            index(&mut window, event);
            stored.recv().unwrap();
        }
        println!("{:x}", std::process::id());
    }
}

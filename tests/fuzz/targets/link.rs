//! Both ends of live links, given one forged packet or acknowledgement. If it is refused, nothing may change.

#![no_main]

mod frozen;
mod links;

use links::Links;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [mut links, mut untouched] = [(); 2].map(|()| Links::after(links::TICKS));
    let is_taken = links.offer(bytes);
    for tick in links::TICKS..links::TICKS + 3 {
        let [own, wanted] = [&mut links, &mut untouched].map(|links| links.tick(tick));
        assert!(is_taken || (own.packets, own.poses) == (wanted.packets, wanted.poses));
    }
});

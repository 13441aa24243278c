//! `rand`, with the sequence that it has on Linux, so that programs print what they do there.

/// An additive generator: each word is the sum of those 3 and 31 places back.
pub struct Random {
    words: [u32; 31],
    position: usize,
}

impl Random {
    pub fn new(seed: u32) -> Self {
        let mut words = [seed.max(1); 31];
        for index in 1..words.len() {
            let previous = i64::from(words[index - 1] as i32);
            words[index] = (previous * 16_807).rem_euclid(i32::MAX.into()) as u32;
        }
        let mut random = Self { words, position: 0 };
        for _ in 0..310 {
            random.next();
        }
        random
    }

    pub fn next(&mut self) -> u32 {
        let front = (self.position + 3) % self.words.len();
        self.words[front] = self.words[front].wrapping_add(self.words[self.position]);
        self.position = (self.position + 1) % self.words.len();
        self.words[front] >> 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sequence_is_that_of_glibc() {
        let mut unseeded = Random::new(1);
        assert_eq!([unseeded.next(), unseeded.next()], [1_804_289_383, 846_930_886]);
        assert_eq!(Random::new(42).next(), 71_876_166);
    }
}

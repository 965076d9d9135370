//! Decompresses a layer. Its first bytes say how, since an image may state the wrong media type.

use std::io::{self, BufRead, Read};

use flate2::bufread::MultiGzDecoder;

pub fn decompress<'a>(mut source: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match source.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(source)),
        // A zstd frame, or one that is to be skipped.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(zstd::Decoder::with_buffer(source)?)
        }
        _ => Box::new(source),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Podman writes a frame for each file, and its index in frames that are to be skipped.
    #[test]
    fn every_zstd_frame_is_read_and_skippable_ones_are_skipped() {
        let frame = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
        let skippable = vec![0x50, 0x2a, 0x4d, 0x18, 2, 0, 0, 0, 7, 7];
        let bytes = [&skippable[..], &frame("one "), &frame("two"), &skippable].concat();
        let text = io::read_to_string(decompress(&bytes[..]).unwrap()).unwrap();
        assert_eq!(text, "one two");
    }
}

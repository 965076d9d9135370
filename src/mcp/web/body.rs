//! Reads the body of a response, and decompresses it as it arrives.
//!
//! A compressed body comes out a small piece at a time. So the limits on size count decoded bytes,
//! and stop a body that would expand without end before it fills the memory.

use std::io::{self, ErrorKind};
use std::pin::Pin;

use async_compression::tokio::bufread::{
    BrotliDecoder, DeflateDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder,
};
use futures_util::stream;
use reqwest::Response;
use reqwest::header::CONTENT_ENCODING;
use strum::{Display, EnumString};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, BufReader};
use tokio_util::bytes::Bytes;
use tokio_util::io::StreamReader;

use crate::mcp::error::ClientError;
use crate::text::shorten;

type BodyReader = Pin<Box<dyn AsyncBufRead>>;

#[derive(Clone, Copy, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
enum ContentCoding {
    #[strum(to_string = "gzip", serialize = "x-gzip")]
    Gzip,
    Deflate,
    Br,
    Zstd,
}

pub struct ResponseBody {
    reader: BodyReader,
    coding: Option<ContentCoding>,
    /// The decoder is chosen once the first byte has arrived.
    has_started: bool,
}

impl ResponseBody {
    pub fn new(response: Response) -> Result<Self, ClientError> {
        let coding = content_coding(&response)?;
        let chunks = stream::try_unfold(response, next_raw_chunk);
        Ok(Self {
            reader: Box::pin(StreamReader::new(chunks)),
            coding,
            has_started: false,
        })
    }

    /// The next decoded bytes, or `None` at the end. Dropping the future loses nothing.
    pub async fn next_chunk(&mut self) -> Result<Option<Vec<u8>>, ClientError> {
        match self.read().await {
            Ok(chunk) if chunk.is_empty() => Ok(None),
            Ok(chunk) => Ok(Some(chunk)),
            Err(error) => Err(self.explain(&error)),
        }
    }

    async fn read(&mut self) -> io::Result<Vec<u8>> {
        if !self.has_started
            && let Some(coding) = self.coding
        {
            let Some(&first_byte) = self.reader.fill_buf().await?.first() else {
                return Ok(Vec::new());
            };
            let raw = std::mem::replace(&mut self.reader, Box::pin(tokio::io::empty()));
            self.reader = Box::pin(BufReader::new(coding.decoder(raw, first_byte)));
            self.has_started = true;
        }
        let chunk = self.reader.fill_buf().await?.to_vec();
        self.reader.consume(chunk.len());
        Ok(chunk)
    }

    fn explain(&self, error: &io::Error) -> ClientError {
        let was_cut_off = matches!(
            error.kind(),
            ErrorKind::ConnectionAborted | ErrorKind::UnexpectedEof
        );
        match self.coding {
            Some(coding) if !was_cut_off => ClientError::protocol(format!(
                "its reply has the Content-Encoding {coding}, but cannot be decoded"
            )),
            _ => ClientError::Closed,
        }
    }
}

impl ContentCoding {
    fn decoder(self, raw: BodyReader, first_byte: u8) -> Pin<Box<dyn AsyncRead>> {
        match self {
            // A server may compress each event of a stream by itself.
            Self::Gzip => {
                let mut decoder = GzipDecoder::new(raw);
                decoder.multiple_members(true);
                Box::pin(decoder)
            }
            Self::Zstd => {
                let mut decoder = ZstdDecoder::new(raw);
                decoder.multiple_members(true);
                Box::pin(decoder)
            }
            Self::Br => Box::pin(BrotliDecoder::new(raw)),
            // HTTP's "deflate" has a zlib header, but some servers leave it out.
            Self::Deflate if starts_zlib_header(first_byte) => Box::pin(ZlibDecoder::new(raw)),
            Self::Deflate => Box::pin(DeflateDecoder::new(raw)),
        }
    }
}

/// The low four bits of a zlib header name the method, which is always 8 (RFC 1950).
fn starts_zlib_header(byte: u8) -> bool {
    byte & 0x0f == 8
}

async fn next_raw_chunk(mut response: Response) -> io::Result<Option<(Bytes, Response)>> {
    match response.chunk().await {
        Ok(chunk) => Ok(chunk.map(|chunk| (chunk, response))),
        Err(_) => Err(ErrorKind::ConnectionAborted.into()),
    }
}

/// A name that is no compression, such as `identity` or a misplaced `utf-8`, is passed over.
fn content_coding(response: &Response) -> Result<Option<ContentCoding>, ClientError> {
    let mut names = Vec::new();
    for header in response.headers().get_all(CONTENT_ENCODING) {
        let text = String::from_utf8_lossy(header.as_bytes()).to_lowercase();
        names.extend(text.split(',').map(|name| name.trim().to_owned()));
    }
    let codings: Vec<ContentCoding> = names.iter().filter_map(|name| name.parse().ok()).collect();
    // No limit would count what the outer layer expands to.
    if codings.len() > 1 {
        return Err(ClientError::protocol(format!(
            "its reply is compressed more than once ({})",
            shorten(&names.join(", "), 80)
        )));
    }
    Ok(codings.first().copied())
}

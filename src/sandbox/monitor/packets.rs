//! Finds the hosts that an IP packet is about. Every byte of it is the server's.

use std::net::IpAddr;

const UDP: u8 = 17;
const UDP_HEADER_BYTES: usize = 8;
const DNS_PORT: [u8; 2] = 53u16.to_be_bytes();
const DNS_HEADER_BYTES: usize = 12;
const MAX_LABEL_BYTES: usize = 63;
const MAX_NAME_BYTES: usize = 253;

struct IpPacket<'a> {
    destination: IpAddr,
    protocol: u8,
    payload: &'a [u8],
}

/// Its destination, and the name that it looks up, unless those are the sandbox itself.
pub fn hosts_in(bytes: &[u8]) -> Vec<String> {
    let Some(packet) = parse_ip(bytes) else {
        return Vec::new();
    };
    let mut hosts = Vec::new();
    if !packet.destination.is_loopback() && !packet.destination.is_unspecified() {
        hosts.push(packet.destination.to_string());
    }
    if packet.protocol == UDP
        && packet.payload.get(2..4) == Some(&DNS_PORT)
        && let Some(name) = packet.payload.get(UDP_HEADER_BYTES..).and_then(question)
        && !is_own_name(&name)
    {
        hosts.push(name);
    }
    hosts
}

fn parse_ip(bytes: &[u8]) -> Option<IpPacket<'_>> {
    let first_byte = *bytes.first()?;
    match first_byte >> 4 {
        4 => Some(IpPacket {
            destination: (*bytes.get(16..)?.first_chunk::<4>()?).into(),
            protocol: *bytes.get(9)?,
            payload: bytes.get(usize::from(first_byte & 0xf) * 4..)?,
        }),
        6 => Some(IpPacket {
            destination: (*bytes.get(24..)?.first_chunk::<16>()?).into(),
            protocol: *bytes.get(6)?,
            payload: bytes.get(40..)?,
        }),
        _ => None,
    }
}

/// The first name that a DNS message asks for, in lower case.
fn question(message: &[u8]) -> Option<String> {
    let mut rest = message.get(DNS_HEADER_BYTES..)?;
    let mut labels = Vec::new();
    loop {
        let (&length, after_length) = rest.split_first()?;
        if length == 0 {
            break;
        }
        let (label, after_label) = after_length.split_at_checked(length.into())?;
        if label.len() > MAX_LABEL_BYTES {
            return None;
        }
        labels.push(label.iter().map(plain_character).collect::<String>());
        rest = after_label;
    }
    let name = labels.join(".");
    (1..=MAX_NAME_BYTES).contains(&name.len()).then_some(name)
}

/// A label may hold any byte. With only these, it cannot pass for a wildcard or carry markup.
fn plain_character(byte: &u8) -> char {
    if byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_') {
        char::from(byte.to_ascii_lowercase())
    } else {
        '?'
    }
}

/// An image has no `/etc/hosts` that knows these.
fn is_own_name(name: &str) -> bool {
    matches!(name, "localhost" | "sandbox")
        || name.ends_with(".localhost")
        || name.ends_with(".127.in-addr.arpa")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn query(resolver: [u8; 4], name: &[u8]) -> Vec<u8> {
        let header = [0x45, 0, 0, 0, 0, 0, 0, 0, 64, UDP, 0, 0, 127, 0, 0, 1];
        let udp = [9, 9, 0, 53, 0, 0, 0, 0];
        [
            &header[..],
            &resolver,
            &udp,
            &[0; 12],
            name,
            &[0, 0, 1, 0, 1],
        ]
        .concat()
    }

    #[test]
    fn a_query_gives_its_name_and_any_resolver_outside() {
        let local = [127, 0, 0, 1];
        assert_eq!(hosts_in(&query(local, b"\x03A*\n\x04test")), ["a??.test"]);
        assert!(hosts_in(&query(local, b"\x09localhost")).is_empty());
        let outside = query([192, 0, 2, 53], b"\x01a\x04test");
        assert_eq!(hosts_in(&outside), ["192.0.2.53", "a.test"]);
    }

    #[test]
    fn no_packet_panics_or_gives_a_long_or_unprintable_name() {
        let mut rng = fastrand::Rng::with_seed(19);
        for _ in 0..20_000 {
            let name: Vec<u8> = (0..rng.usize(..400)).map(|_| rng.u8(..70)).collect();
            let mut packet = query([127, 0, 0, 1], &name);
            let place = rng.usize(..packet.len());
            packet[place] = rng.u8(..);
            packet.truncate(rng.usize(..2 * packet.len()));
            for host in hosts_in(&packet) {
                assert!(host.len() <= MAX_NAME_BYTES);
                assert!(host.bytes().all(|byte| byte.is_ascii_graphic()));
            }
        }
    }
}

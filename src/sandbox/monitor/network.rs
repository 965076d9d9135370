//! Listens to a network namespace whose only interface is the loopback.
//!
//! A packet for an address without a route is never sent, so it could not be seen. Every address
//! is therefore made a local one. Nothing listens there, and the kernel refuses each attempt at once.

use std::io::{self, Read};

use socket2::{Domain, Protocol, SockFilter, Socket, Type};
use tokio::net::unix::pipe::Receiver;

use super::packets::hosts_in;

const AF_INET: u8 = 2;
const AF_INET6: u8 = 10;
const AF_NETLINK: i32 = 16;
const ETH_P_ALL: u16 = 3;

const MAX_PACKET_BYTES: usize = 1 << 16;
/// The kernel may grant less.
const WANTED_QUEUE_BYTES: usize = 4 << 20;

/// Classic BPF. It keeps each packet once, and leaves out what the server's processes say to each
/// other over the loopback, apart from UDP, which may be a look-up. A jump counts the lines to skip.
const FILTER: [SockFilter; 14] = {
    const LOAD_WORD: u16 = 0x20;
    const LOAD_BYTE: u16 = 0x30;
    const JUMP_IF_EQUAL: u16 = 0x15;
    const RETURN: u16 = 0x06;
    const LINK_PROTOCOL: u32 = 0xffff_f000;
    const DIRECTION: u32 = 0xffff_f004;
    const OUTGOING: u32 = 4;
    const IPV6: u32 = 0x86dd;
    const UDP: u32 = 17;
    [
        SockFilter::new(LOAD_WORD, 0, 0, DIRECTION),
        SockFilter::new(JUMP_IF_EQUAL, 11, 0, OUTGOING),
        SockFilter::new(LOAD_WORD, 0, 0, LINK_PROTOCOL),
        SockFilter::new(JUMP_IF_EQUAL, 4, 0, IPV6),
        // IPv4: the protocol, and then the first byte of the destination.
        SockFilter::new(LOAD_BYTE, 0, 0, 9),
        SockFilter::new(JUMP_IF_EQUAL, 6, 0, UDP),
        SockFilter::new(LOAD_BYTE, 0, 0, 16),
        SockFilter::new(JUMP_IF_EQUAL, 5, 4, 127),
        // IPv6: the next header, and then the first word of the destination.
        SockFilter::new(LOAD_BYTE, 0, 0, 6),
        SockFilter::new(JUMP_IF_EQUAL, 2, 0, UDP),
        SockFilter::new(LOAD_WORD, 0, 0, 24),
        SockFilter::new(JUMP_IF_EQUAL, 1, 0, 0),
        // Keep it, or leave it out.
        SockFilter::new(RETURN, 0, 0, MAX_PACKET_BYTES as u32),
        SockFilter::new(RETURN, 0, 0, 0),
    ]
};

pub struct NetworkWatch {
    pub packets: Receiver,
    queue_bytes: usize,
}

/// The packets that were waiting.
#[derive(Default)]
pub struct PacketBurst {
    pub hosts: Vec<String>,
    /// They could have filled the queue, and then the kernel has dropped some.
    pub may_have_overflowed: bool,
}

impl NetworkWatch {
    pub fn start() -> io::Result<Self> {
        make_every_address_local(AF_INET)?;
        // A kernel without IPv6 gives the server none either.
        let _ = make_every_address_local(AF_INET6);

        let every_protocol = Protocol::from(i32::from(ETH_P_ALL.to_be()));
        let socket = Socket::new(Domain::PACKET, Type::DGRAM, Some(every_protocol))?;
        socket.attach_filter(&FILTER)?;
        socket.set_recv_buffer_size(WANTED_QUEUE_BYTES)?;
        socket.set_nonblocking(true)?;
        Ok(Self {
            queue_bytes: socket.recv_buffer_size()?,
            packets: Receiver::from_owned_fd_unchecked(socket.into())?,
        })
    }

    /// Reads until the queue is empty, or until it is clear that there is a flood.
    pub fn take_burst(&self) -> PacketBurst {
        let mut buffer = vec![0; MAX_PACKET_BYTES];
        let mut burst = PacketBurst::default();
        let mut queued_bytes = 0;
        while let Ok(length) = rustix::io::read(&self.packets, &mut buffer[..]) {
            burst.hosts.extend(hosts_in(&buffer[..length]));
            // The kernel rounds a packet's room up, and adds its own records.
            queued_bytes += 2 * length + 1024;
            if queued_bytes > self.queue_bytes / 2 {
                burst.may_have_overflowed = true;
                break;
            }
        }
        burst
    }
}

/// Does what `ip route add local default dev lo` does. See rtnetlink(7).
fn make_every_address_local(family: u8) -> io::Result<()> {
    const MESSAGE_BYTES: u32 = 36;
    const RTM_NEWROUTE: u16 = 24;
    const REQUEST_ACK_CREATE: u16 = 0x405;
    const TABLE_LOCAL: u8 = 255;
    const PROTOCOL_BOOT: u8 = 3;
    const SCOPE_HOST: u8 = 254;
    const TYPE_LOCAL: u8 = 2;
    const ATTRIBUTE_BYTES: u16 = 8;
    const RTA_OIF: u16 = 4;
    const LOOPBACK_INDEX: u32 = 1;

    let mut message = Vec::new();
    // The header, with no sequence number and no port.
    message.extend(MESSAGE_BYTES.to_ne_bytes());
    message.extend(RTM_NEWROUTE.to_ne_bytes());
    message.extend(REQUEST_ACK_CREATE.to_ne_bytes());
    message.extend([0; 8]);
    // The route, with prefixes of no length and no flags.
    message.extend([family, 0, 0, 0]);
    message.extend([TABLE_LOCAL, PROTOCOL_BOOT, SCOPE_HOST, TYPE_LOCAL]);
    message.extend([0; 4]);
    // Its interface.
    message.extend(ATTRIBUTE_BYTES.to_ne_bytes());
    message.extend(RTA_OIF.to_ne_bytes());
    message.extend(LOOPBACK_INDEX.to_ne_bytes());

    let mut socket = Socket::new(Domain::from(AF_NETLINK), Type::RAW, None)?;
    socket.send(&message)?;
    // A header, and then zero or a negated error number.
    let mut reply = [0; 20];
    socket.read_exact(&mut reply)?;
    match i32::from_ne_bytes([reply[16], reply[17], reply[18], reply[19]]) {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}

//! The older HTTP+SSE transport: replies arrive on one long GET, whose first event says where to POST.

use std::rc::Rc;

use reqwest::Method;
use reqwest::header::{ACCEPT, HeaderMap, HeaderValue};
use serde_json::Value;
use url::Url;

use super::events::Events;
use super::http::is_event_stream;
use super::meter::Meter;
use super::web::{Request, Site};
use super::{ConnectionSettings, Connector, Fault, Link, ProcessOutput, Scrub};

pub struct Dialler<'a> {
    pub site: &'a Site<'a>,
    pub terms: &'a ConnectionSettings,
}

impl<'a> Connector for Dialler<'a> {
    type Link = Stream<'a>;
    const KEEPS_STATE: bool = true;

    fn connect(&self) -> Result<Stream<'a>, Fault> {
        Ok(Stream {
            site: self.site,
            terms: self.terms,
            meter: Rc::new(Meter::new(&self.terms.memory, false)),
            open: None,
        })
    }
}

pub struct Stream<'a> {
    site: &'a Site<'a>,
    terms: &'a ConnectionSettings,
    meter: Rc<Meter>,
    open: Option<(Events, Url)>,
}

impl Stream<'_> {
    async fn open(&self) -> Result<(Events, Url), Fault> {
        let headers =
            HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("text/event-stream"))]);
        let response = self
            .site
            .send(
                Request {
                    method: Method::GET,
                    url: None,
                    headers,
                    body: None,
                },
                &self.meter,
            )
            .await?;
        match response.status() {
            status if !status.is_success() => return Err(Fault::Rejected(status.as_u16())),
            _ if !is_event_stream(&response) => return Err(Fault::Rejected(406)),
            _ => {}
        }
        let (base, mut events) = (response.url().clone(), Events::new(response));
        loop {
            let event = events.next(&self.meter).await?;
            if event.name == b"endpoint" {
                let address = base.join(String::from_utf8_lossy(&event.data).trim()).ok();
                let address = address.filter(|address| address.origin() == base.origin());
                return Ok((
                    events,
                    address.ok_or_else(|| {
                        Fault::protocol("its endpoint event names another origin")
                    })?,
                ));
            }
        }
    }
}

impl Link for Stream<'_> {
    const TRANSPORT: crate::capture::SessionTransport = crate::capture::SessionTransport::Sse;

    fn meter(&self) -> Rc<Meter> {
        self.meter.clone()
    }

    fn scrub(&self) -> &Scrub {
        &self.terms.scrub
    }

    async fn send(&mut self, message: &Value) -> Result<(), Fault> {
        if self.open.is_none() {
            self.open = Some(self.open().await?);
        }
        let url = self.open.as_ref().map(|(_, address)| address.clone());
        let request = Request {
            method: Method::POST,
            url,
            headers: HeaderMap::new(),
            body: Some(message),
        };
        match self.site.send(request, &self.meter).await?.status() {
            status if status.is_success() => Ok(()),
            status => Err(Fault::Rejected(status.as_u16())),
        }
    }

    async fn receive(&mut self) -> Result<Value, Fault> {
        self.open
            .as_mut()
            .ok_or(Fault::Closed)?
            .0
            .next_message(&self.meter)
            .await
    }

    async fn close(self, _: Option<&Fault>) -> ProcessOutput {
        ProcessOutput::default()
    }
}

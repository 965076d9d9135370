use rmcp_old::model::*;
use rmcp_old::service::RequestContext;
use rmcp_old::transport::{SseServer, stdio};
use rmcp_old::{Error, RoleServer, ServerHandler, ServiceExt};
use sdk_servers::{part, tools, transport};

type Context = RequestContext<RoleServer>;

#[derive(Clone)]
struct Server;

impl ServerHandler for Server {
    fn get_info(&self) -> ServerInfo {
        let capabilities = ServerCapabilities::builder()
            .enable_prompts()
            .enable_resources()
            .enable_tools();
        ServerInfo {
            capabilities: capabilities.build(),
            instructions: part("instructions"),
            ..Default::default()
        }
    }

    async fn list_tools(
        &self,
        page: PaginatedRequestParam,
        _: Context,
    ) -> Result<ListToolsResult, Error> {
        Ok(tools(page.and_then(|page| page.cursor)))
    }

    async fn list_prompts(
        &self,
        _: PaginatedRequestParam,
        _: Context,
    ) -> Result<ListPromptsResult, Error> {
        Ok(ListPromptsResult {
            prompts: part("prompts"),
            next_cursor: None,
        })
    }

    async fn list_resource_templates(
        &self,
        _: PaginatedRequestParam,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, Error> {
        Ok(ListResourceTemplatesResult {
            resource_templates: part("resourceTemplates"),
            next_cursor: None,
        })
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    if transport() == "stdio" {
        Server.serve(stdio()).await?.waiting().await?;
        return Ok(());
    }
    // This release binds its own socket and does not tell the port, so find a free one first.
    let address = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let serving = SseServer::serve(address).await?.with_service(|| Server);
    println!("{}", address.port());
    serving.cancelled().await;
    Ok(())
}

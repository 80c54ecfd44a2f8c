//! A server in a folder of its own, with a small bank and a scripted model.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use planscript::tools::Fence;
use planscript::{Runtime, ScriptedModel, StopToken, ToolError, ToolSet, tool_fn};
use planscript_server::{Scope, Server, Token};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;

/// The secret of `lead`, who may do anything.
pub const LEAD: &str = "lead-0123456789abcdefghij";
/// The secret of `agent`, who may read and start runs.
pub const AGENT: &str = "agent-0123456789abcdefghij";

/// What outlasts a server.
#[derive(Clone)]
pub struct World {
    folder: Arc<tempfile::TempDir>,
    /// A path or a URL.
    pub database: PathBuf,
    pub model: ScriptedModel,
    paid: Arc<Mutex<Vec<i64>>>,
    /// `bank.slow` answers once it gets a permit.
    pub gate: Arc<Semaphore>,
}

pub struct Site {
    pub world: World,
    /// With no slash at its end.
    pub url: String,
    pub runtime: Runtime,
    client: reqwest::Client,
    stop: StopToken,
    serving: JoinHandle<std::io::Result<()>>,
}

impl World {
    pub fn new() -> Self {
        let (folder, gate) = (Arc::new(tempfile::tempdir().unwrap()), Arc::new(Semaphore::new(0)));
        std::fs::create_dir_all(folder.path().join("served/flows")).unwrap();
        let database = folder.path().join("served/runs.db");
        Self { folder, database, model: ScriptedModel::default(), paid: Arc::default(), gate }
    }

    /// From the served folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("served").join(name)
    }

    /// What has reached `bank.pay`.
    pub fn paid(&self) -> Vec<i64> {
        self.paid.lock().clone()
    }

    /// Queues a reply that holds this script.
    pub fn will_write(&self, code: &str) {
        self.model.push(format!("The plan.\n\n```js\n{code}\n```"));
    }

    /// With the reads `bank.double(amount)` and `bank.slow(amount)`, and `bank.pay(amount)`, which needs approval.
    pub async fn runtime(&self) -> Runtime {
        let (paid, gate) = (self.paid.clone(), self.gate.clone());
        let double = async |amount: i64| Ok::<_, ToolError>(amount * 2);
        let pay = move |amount: i64| {
            paid.lock().push(amount);
            async move { Ok::<_, ToolError>(amount) }
        };
        let slow = move |amount: i64| {
            let gate = gate.clone();
            async move { gate.acquire().await.map(|permit| permit.forget()).map(|()| amount).map_err(ToolError::failed) }
        };
        let bank = ToolSet::new()
            .tool(tool_fn("double", "Doubles an amount", double).params(["amount"]).read_only())
            .tool(tool_fn("slow", "Takes its time", slow).params(["amount"]).read_only())
            .tool(tool_fn("pay", "Pays an amount", pay).params(["amount"]).needs_approval());
        Runtime::open(&self.database).await.unwrap().built_in_tools(self.model.clone()).tools("bank", bank)
    }

    pub async fn serve(&self, runtime: Runtime, adjust: impl FnOnce(Server) -> Server) -> Site {
        let server = Server::new(runtime.clone())
            .token(Token::new("lead", LEAD, Scope::ALL).unwrap())
            .token(Token::new("agent", AGENT, [Scope::Run]).unwrap())
            .folder(Fence::new(self.path("")).unwrap().without(self.path("runs.db")));
        let (listener, stop) = (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), StopToken::new());
        let url = format!("http://{}", listener.local_addr().unwrap());
        let serving = tokio::spawn(adjust(server).serve(listener, stop.clone()));
        // With no roots to load, making a client is quick.
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Site { world: self.clone(), url, runtime, client, stop, serving }
    }

    /// Another server on the same database.
    pub async fn site(&self) -> Site {
        self.serve(self.runtime().await, |server| server).await
    }
}

impl Site {
    pub async fn start() -> Self {
        World::new().site().await
    }

    pub async fn with(adjust: impl FnOnce(Server) -> Server) -> Self {
        let world = World::new();
        world.serve(world.runtime().await, adjust).await
    }

    pub async fn stop(self) -> World {
        self.stop.cancel();
        self.serving.await.unwrap().unwrap();
        self.runtime.close().await.unwrap();
        self.world
    }

    pub async fn restart(self) -> Self {
        self.stop().await.site().await
    }

    /// With no token.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    /// As `lead`.
    pub async fn get(&self, path: &str) -> (u16, Value) {
        answer(self.request(Method::GET, path).bearer_auth(LEAD)).await
    }

    /// As `lead`.
    pub async fn post(&self, path: &str, body: Value) -> (u16, Value) {
        answer(self.request(Method::POST, path).bearer_auth(LEAD).json(&body)).await
    }

    /// Starts a script under this id, and gives the run once it has ended or waits.
    pub async fn run(&self, id: &str, code: &str) -> Value {
        let (status, run) = self.post("/api/runs?wait=60", json!({ "id": id, "code": code })).await;
        assert_eq!(status, 201, "{run}");
        run
    }
}

/// The status and the JSON, which is `null` for an empty body.
pub async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
    (status, if text.is_empty() { Value::Null } else { serde_json::from_str(&text).unwrap() })
}

/// The deadline only keeps a broken test from hanging.
pub async fn until(mut is_so: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_so().await {
        assert!(Instant::now() < deadline, "it never happened");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

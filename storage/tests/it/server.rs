//! Databases on the PostgreSQL server that `TEST_POSTGRES` names. The engine's tests and benchmarks use this too.
#![allow(dead_code)]

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection, Row};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

/// A new database, removed when it is dropped.
pub struct Database {
    pub url: String,
    server: String,
    name: String,
}

impl Database {
    /// With no server it says that the test is skipped.
    pub async fn new() -> Option<Self> {
        let Ok(server) = std::env::var("TEST_POSTGRES") else {
            skip("TEST_POSTGRES names no server; `.ci/with-postgres cargo test --workspace` starts one");
            return None;
        };
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        execute(&server, format!("CREATE DATABASE {name}")).await;
        let url = format!("{server}{}dbname={name}", if server.contains('?') { '&' } else { '?' });
        Some(Self { url, server, name })
    }

    pub async fn execute(&self, sql: &str) {
        execute(&self.url, sql.into()).await;
    }

    /// What a query gives as its one `bigint`.
    pub async fn number(&self, sql: &str) -> i64 {
        let mut connection = PgConnection::connect(&self.url).await.unwrap();
        let row = sqlx::query(AssertSqlSafe(sql)).fetch_one(&mut connection).await.unwrap();
        connection.close().await.unwrap();
        row.get(0)
    }

    /// Ends every session, as a restart does.
    pub async fn disconnect_all(&self) {
        let sql = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname =";
        execute(&self.server, format!("{sql} '{}'", self.name)).await;
    }

    /// A way to this database that the test can break.
    pub async fn wire(&self) -> Wire {
        let options: PgConnectOptions = self.url.parse().unwrap();
        let (server, door) =
            (format!("{}:{}", options.get_host(), options.get_port()), TcpListener::bind("127.0.0.1:0"));
        let (door, state) = (door.await.unwrap(), Arc::<WireState>::default());
        let near = options.host("127.0.0.1").port(door.local_addr().unwrap().port());
        let url = near.ssl_mode(sqlx::postgres::PgSslMode::Disable).to_url_lossy().to_string();
        let shared = state.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = door.accept().await {
                if !shared.is_down.load(SeqCst) {
                    tokio::spawn(carry(client, TcpStream::connect(&server).await.unwrap(), shared.clone()));
                }
            }
        });
        Wire { url, state }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let (server, sql) = (self.server.clone(), format!("DROP DATABASE {} WITH (FORCE)", self.name));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        // The server waits for any connection that is half made, and this blocks the runtime that would finish it.
        let (done, is_done) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            runtime.block_on(execute(&server, sql));
            done.send(())
        });
        let _ = is_done.recv_timeout(std::time::Duration::from_secs(1));
    }
}

/// Writes past the test harness, which would hide what a passing test prints.
pub fn skip(reason: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let _ = std::io::stderr().write_all(format!("SKIPPED {test}: {reason}\n").as_bytes());
}

async fn execute(url: &str, sql: String) {
    let mut connection = PgConnection::connect(url).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();
}

pub struct Wire {
    pub url: String,
    state: Arc<WireState>,
}

#[derive(Default)]
struct WireState {
    is_down: AtomicBool,
    cut: Notify,
    /// What the client will send, and whether the server still gets it.
    trap: Mutex<Option<(&'static str, bool)>>,
}

impl Wire {
    /// Ends the connections, and takes no new ones.
    pub fn cut(&self) {
        self.state.is_down.store(true, SeqCst);
        self.state.cut.notify_waiters();
    }

    pub fn mend(&self) {
        self.state.is_down.store(false, SeqCst);
    }

    /// Ends the connection that next sends this text: before the server gets it, or in place of the answer to it.
    pub fn trap(&self, text: &'static str, arrives: bool) {
        *self.state.trap.lock() = Some((text, arrives));
    }

    pub fn has_sprung(&self) -> bool {
        self.state.trap.lock().is_none()
    }
}

async fn carry(mut client: TcpStream, mut server: TcpStream, state: Arc<WireState>) -> std::io::Result<()> {
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let (mut up, mut down, mut is_doomed) = (vec![0; 1 << 16], vec![0; 1 << 16], false);
    let mut cut = std::pin::pin!(state.cut.notified());
    loop {
        tokio::select! {
            () = &mut cut => return Ok(()),
            count = client.read(&mut up) => {
                let bytes = &up[..count?];
                let trap = state.trap.lock().take_if(|(text, _)| String::from_utf8_lossy(bytes).contains(*text));
                if bytes.is_empty() || trap.is_some_and(|(_, arrives)| !arrives) {
                    return Ok(());
                }
                is_doomed |= trap.is_some();
                server.write_all(bytes).await?;
            }
            count = server.read(&mut down) => {
                let bytes = &down[..count?];
                // The answer that says that no transaction is open any more.
                if bytes.is_empty() || is_doomed && bytes.ends_with(b"Z\0\0\0\x05I") {
                    return Ok(());
                }
                client.write_all(bytes).await?;
            }
        }
    }
}

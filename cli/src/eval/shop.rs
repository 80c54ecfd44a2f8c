//! The made-up shop that the tasks are about. Its data follows from a few formulas, so every answer is known.

use std::sync::{Arc, Mutex, PoisonError};

use planscript::{ToolError, ToolSet, tool_fn};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const ORDERS: usize = 40;
const PAGE: usize = 15;
const CUSTOMERS: [(&str, &str); 7] =
    [("Ada", "GB"), ("Bo", "SE"), ("Cleo", "FR"), ("Dev", "GB"), ("Eli", "DE"), ("Fay", "FR"), ("Gus", "GB")];
const PRODUCTS: [(&str, u32, u32); 5] =
    [("lamp", 40, 3), ("desk", 250, 0), ("pen", 3, 120), ("mug", 9, 4), ("rug", 85, 11)];

/// What has been changed so far, one line for each change.
#[derive(Clone, Default)]
pub struct Changes(Arc<Mutex<Vec<String>>>);

impl Changes {
    fn record(&self, change: String) -> Result<bool, ToolError> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(change);
        Ok(true)
    }

    pub fn sorted(&self) -> Vec<String> {
        let mut changes = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        changes.sort();
        changes
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Open,
    Shipped,
    Lost,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Order {
    id: String,
    customer_id: String,
    product: String,
    quantity: u32,
    /// In euros.
    total: u32,
    status: Status,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Page {
    orders: Vec<Order>,
    /// Null on the last page.
    next_page: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Customer {
    id: String,
    name: String,
    /// Two letters, such as "GB".
    country: String,
}

#[derive(Serialize, JsonSchema)]
struct Product {
    name: String,
    price: u32,
    stock: u32,
}

#[derive(Deserialize, JsonSchema)]
struct Id {
    id: String,
}

#[derive(Deserialize, JsonSchema)]
struct Listing {
    status: Option<Status>,
    /// From 1.
    page: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Refund {
    order_id: String,
    amount: f64,
}

#[derive(Deserialize, JsonSchema)]
struct Restock {
    product: String,
    quantity: u32,
}

/// The shop's tools, which note what they change in `changes`.
pub fn tools(changes: &Changes) -> ToolSet {
    let (refunds, restocks) = (changes.clone(), changes.clone());
    let refund =
        move |Refund { order_id, amount }| std::future::ready(refunds.record(format!("refund {order_id} {amount}")));
    let restock = move |Restock { product, quantity }| {
        std::future::ready(restocks.record(format!("restock {product} {quantity}")))
    };
    ToolSet::new()
        .tool(tool_fn("getOrder", "Looks up an order. Fails if the id is unknown.", get_order).read_only())
        .tool(tool_fn("listOrders", "Lists orders, a page at a time.", list_orders).read_only())
        .tool(tool_fn("getCustomer", "Looks up a customer.", get_customer).read_only())
        .tool(tool_fn("listProducts", "Lists all products.", list_products).read_only())
        .tool(tool_fn("refund", "Pays money back on an order.", refund))
        .tool(tool_fn("restock", "Buys more units of a product.", restock))
}

fn orders() -> impl Iterator<Item = Order> {
    (1..=ORDERS).map(|n| {
        let (product, price, _) = PRODUCTS[n * 3 % PRODUCTS.len()];
        let quantity = (n * n % 7 + n % 3 + 1) as u32;
        let status = match n {
            _ if n % 13 == 0 => Status::Lost,
            _ if n % 4 == 1 => Status::Open,
            _ => Status::Shipped,
        };
        let customer_id = format!("c{}", (n * 5 + n / 6) % CUSTOMERS.len() + 1);
        Order { id: format!("o{n}"), customer_id, product: product.into(), quantity, total: price * quantity, status }
    })
}

async fn get_order(Id { id }: Id) -> Result<Order, String> {
    orders().find(|order| order.id == id).ok_or(format!("there is no order {id}"))
}

async fn list_orders(Listing { status, page }: Listing) -> Result<Page, String> {
    let page = page.unwrap_or(1);
    let skipped = page.checked_sub(1).ok_or("pages start at 1")?.saturating_mul(PAGE);
    let mut rest = orders().filter(|order| status.is_none_or(|status| order.status == status)).skip(skipped);
    Ok(Page { orders: rest.by_ref().take(PAGE).collect(), next_page: rest.next().map(|_| page + 1) })
}

async fn get_customer(Id { id }: Id) -> Result<Customer, String> {
    let found = (1..).zip(CUSTOMERS).find(|(n, _)| id == format!("c{n}"));
    let (_, (name, country)) = found.ok_or(format!("there is no customer {id}"))?;
    Ok(Customer { id, name: name.into(), country: country.into() })
}

async fn list_products() -> Result<Vec<Product>, ToolError> {
    Ok(PRODUCTS.map(|(name, price, stock)| Product { name: name.into(), price, stock }).into())
}

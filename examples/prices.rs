//! A script asks every vendor for the price of every product. It reads as two loops, the calls overlap, and the result
//! is in the order of the source. The vendors are made up, and no model is needed.
//!
//! `cargo run --features workflows --example prices`

use std::time::{Duration, Instant};

use anyhow::Result;
use planscript::components::{Blueprint, Component};
use planscript::{Runtime, ToolError, tool_fn};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const VENDORS: [&str; 5] = ["Acme", "Birch & Co", "Corner Shop", "Depot", "Emporium"];

const GATHER: &str = ":data
@data.products = []
for product in products
  @data.products.push({ name: product, offers: [], failures: [] })
  for vendor in vendors
    var cents = getPrice(vendor, product)
    if cents is error
      @data.products[].failures.push(cents#message)
    else
      @data.products[].offers.push({ vendor, cents })
    endif
  endfor
endfor";

#[derive(Serialize, JsonSchema)]
struct Wanted {
    products: Vec<&'static str>,
}

#[derive(Deserialize, JsonSchema)]
struct Prices {
    products: Vec<Product>,
}

#[derive(Deserialize, JsonSchema)]
struct Product {
    name: String,
    offers: Vec<Offer>,
    failures: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Offer {
    vendor: String,
    cents: u64,
}

/// It takes 100 to 300 ms, so the answers come in no order.
async fn get_price(vendor: String, product: String) -> Result<u64, ToolError> {
    let number: u64 = vendor.bytes().zip(product.bytes().cycle()).map(|(a, b)| u64::from(a) * u64::from(b)).sum();
    tokio::time::sleep(Duration::from_millis(100 + number % 200)).await;
    if number.is_multiple_of(11) { Err(format!("{vendor} has no {product}").into()) } else { Ok(200 + number % 700) }
}

#[tokio::main]
async fn main() -> Result<()> {
    let get_price = tool_fn("getPrice", "Gives a vendor's price.", get_price).params(["vendor", "product"]).read_only();
    let gather = Blueprint::new().script(GATHER).value("vendors", VENDORS).function(get_price);
    let gather: Component<Wanted, Prices> = gather.build(&Runtime::in_memory(), "gather").await?;

    let wanted = Wanted { products: vec!["pen", "cup", "lamp", "stool", "kettle", "blanket", "clock", "mirror"] };
    let start = Instant::now();
    let Prices { products } = gather.call(&wanted).await?;
    let took = start.elapsed();
    for Product { name, offers, failures } in products {
        let offers =
            offers.iter().map(|Offer { vendor, cents }| format!("{vendor} {}.{:02}", cents / 100, cents % 100));
        println!("{name:8} {}", Vec::from_iter(offers.chain(failures)).join(", "));
    }
    println!("\n{} calls of 100 to 300 ms took {took:.0?}.", wanted.products.len() * VENDORS.len());
    Ok(())
}

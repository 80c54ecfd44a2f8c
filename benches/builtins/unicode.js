"use strict";
// Searching, slicing and changing text that is not ASCII.

const line = "Grüße aus Köln, 東京からこんにちは 😀 naïve café; ";
const text = line.repeat(2000);
let sum = 0;
for (let round = 0; round < 30; round++) {
  sum += text.split("; ").map((part) => part.trim().toUpperCase()).join("|").length;
  sum += text.replaceAll("東京", "大阪").lastIndexOf("Köln") + text.replace(/[à-ÿ]/g, "_").length;
  for (const character of text) sum += character.length;
  for (let i = 0; i < text.length; i += 7) sum += text.slice(i, i + 5).includes("é") ? 1 : 0;
}
console.log(sum);

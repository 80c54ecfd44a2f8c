// Dates, in a run whose zone is UTC.
const fails = (run) => { try { run(); } catch (error) { return `${error.name}: ${error.message}`; } };
const date = new Date(2024, 0, 31, 15, 4, 5, 6);
console.log(date.toISOString(), date.getDay(), date.getTimezoneOffset(), JSON.stringify([date, new Date(NaN)]));
//: 2024-01-31T15:04:05.006Z 3 0 ["2024-01-31T15:04:05.006Z",null]
console.log(`${date}`);
//: Wed Jan 31 2024 15:04:05 GMT+0000 (Coordinated Universal Time)
console.log(date.toUTCString(), "|", date.toDateString(), "|", date - 6, typeof (date + 1), typeof Date());
//: Wed, 31 Jan 2024 15:04:05 GMT | Wed Jan 31 2024 | 1706713445000 string string
date.setMonth(1);
console.log(date.toISOString());
//: 2024-03-02T15:04:05.006Z
date.setUTCHours(48, 0);
console.log(date.toISOString(), date.setDate(0), new Date(date).getDate());
//: 2024-03-04T00:00:05.006Z 1709164805006 29
console.log(new Date(99, 11).getFullYear(), Date.UTC(2024), Date.UTC(), new Date(8.64e15 + 1).getTime(), new Date(null).getTime());
//: 1999 1704067200000 NaN NaN 0
console.log(Date.parse("March 5, 2024 3:04 pm EST"), Date.parse("2024-02-30"), Date.parse("31/01/2024"));
//: 1709669040000 1709251200000 NaN
const invalid = new Date("soon");
console.log(String(invalid), invalid.toLocaleDateString(), invalid.setMonth(1), invalid.setFullYear(2020));
//: Invalid Date Invalid Date NaN 1577836800000
console.log(fails(() => new Date(NaN).toISOString()));
//: RangeError: Invalid time value
// As the standard says and Node 20 does not, a setter starts from the time at its call.
const moving = new Date(0);
moving.setHours({ valueOf: () => (moving.setTime(1e12), 1) }, { valueOf: () => 2 });
console.log(moving.toISOString());
//: 1970-01-01T01:02:00.000Z
class Day extends Date { get label() { return this.toISOString().slice(0, 10); } }
console.log(new Day({ toString: () => "2024-05-06", valueOf: undefined }).label);
//: 2024-05-06

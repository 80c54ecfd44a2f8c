// Needs no model and no tool server: planscript run examples/lunch.js
// At a terminal it asks in place. Anywhere else it waits in the database for `planscript answer`.

const place = user.choose({ prompt: "Where shall we eat?", options: ["Pizzeria", "Noodle bar", "Canteen"] });
const guests = user.list({ prompt: "Who is coming?" });
const tomorrow = addToDate(new Date(), { days: 1 });

return `${place} on ${tomorrow.toLocaleDateString("en-US", { weekday: "long" })}, for ${guests.length}: ${guests.join(", ")}`;

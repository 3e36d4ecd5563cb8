// The OpenAPI description as a page.
import { byId, element, grouped } from "../report/format.js";
import { span } from "./ui.js";

const api = await (await fetch("/openapi.json")).json();
const resolved = (schema) => (schema.$ref ? api.components.schemas[schema.$ref.split("/").at(-1)] : schema);
const heading = (text) => element("h2", {}, text);

function typeOf(given) {
  const schema = resolved(given);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.prefixItems) return `[${schema.prefixItems.map(typeOf).join(", ")}]`;
  return schema.type === "array" ? `list of ${typeOf(schema.items)}` : schema.type;
}

// A row for each field, and for the fields inside it.
function fieldsOf(schema, prefix = "") {
  return Object.entries(resolved(schema).properties ?? {}).flatMap(([name, field]) => [
    [prefix + name, typeOf(field), field.description],
    ...fieldsOf(field.items ?? field, `${prefix}${name}${field.items ? "[]" : ""}.`),
  ]);
}

function table(title, rows) {
  const cells = (tag, texts) => element("tr", {}, ...texts.map((text) => element(tag, {}, text)));
  return rows.length
    ? element(
        "table",
        {},
        cells("th", [title, title === "Parameter" ? "Type (default)" : "Type", "Meaning"]),
        ...rows.map((row) => cells("td", row)),
      )
    : null;
}

function parameterRow({ name, schema, required, description }) {
  const usual = schema.default === undefined || Array.isArray(schema.default) ? "" : ` (${schema.default})`;
  return [name, typeOf(schema) + (required ? ", required" : usual), description];
}

function example({ method, path, parameters = [], requestBody }) {
  const needed = parameters.filter((one) => one.in === "query" && (one.required || one.name === "name"));
  const query = needed.map(({ name }) => `${name}=${name === "name" ? "FILE" : name.toUpperCase()}`).join("&");
  const body = requestBody && (requestBody.content["application/json"] ? "--json @FILE" : "--data-binary @FILE");
  const url = `"${location.origin}${path.replace("{id}", "ID")}${query && `?${query}`}"`;
  return ["curl", method !== "GET" && `-X ${method}`, body, url].filter(Boolean).join(" ");
}

function operation(one) {
  const [status, answer] = Object.entries(one.responses).find(([code]) => code.startsWith("2"));
  const json = (part) => fieldsOf(part?.content?.["application/json"]?.schema ?? {});
  const summary = element(
    "summary",
    {},
    element("b", {}, one.method),
    element("strong", {}, one.path),
    span("muted", one.description),
  );
  const tables = [
    ["Parameter", (one.parameters ?? []).map(parameterRow)],
    ["Body", json(one.requestBody)],
    [`Answer (${status})`, json(answer)],
  ];
  const inside = element("div", {}, element("pre", {}, example(one)), ...tables.map((parts) => table(...parts)));
  return element("details", { className: "card" }, summary, inside);
}

const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, one]) => ({ ...one, path, method: method.toUpperCase() })),
);
const failures = ["4XX", "5XX"].map((code) => operations[0].responses[code].description).join(" ");
history.replaceState(null, "", "/docs");
byId("summary").textContent = `Version ${api.info.version}`;
byId("manual").append(
  element("p", {}, api.info.description),
  ...[...grouped(operations, (one) => one.tags[0])].flatMap(([tag, own]) => [heading(tag), ...own.map(operation)]),
  heading("Failures"),
  element("p", {}, `Each is {"error": "the file, the problem and the remedy"}. ${failures}`),
);

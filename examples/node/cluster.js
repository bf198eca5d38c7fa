// Streams some columns of a plain CSV file to Peakline and prints the result as JSON. It needs only the protos.
//
//   node cluster.js ../data/shapes.csv x,y [HOST:PORT]
//
// PEAKLINE_CA names the authority of the server's certificate and turns TLS on. PEAKLINE_TOKEN is the bearer token.

import { createReadStream, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";

import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const PROTOS = fileURLToPath(new URL("../../protos", import.meta.url));
const CHUNK_VALUES = 2 ** 17; // 1 MiB of float64

function connect(address, { PEAKLINE_CA: ca, PEAKLINE_TOKEN: token }) {
  const options = { includeDirs: [PROTOS], longs: Number, enums: String, defaults: true, oneofs: true };
  const { peakline } = grpc.loadPackageDefinition(protoLoader.loadSync("peakline/v1/clustering.proto", options));
  if (token && !ca) throw new Error("A token needs TLS: set PEAKLINE_CA too.");
  const credentials = ca ? grpc.credentials.createSsl(readFileSync(ca)) : grpc.credentials.createInsecure();
  const metadata = new grpc.Metadata();
  if (token) metadata.set("authorization", `Bearer ${token}`);
  return { client: new peakline.v1.ClusteringService(address, credentials), metadata };
}

// An empty cell is a gap. One that is no number becomes infinity, which the server refuses by row and column.
function numberIn(cell = "") {
  if (!cell.trim()) return NaN;
  return Number.isNaN(Number(cell)) ? Infinity : Number(cell);
}

// The first line is the header.
async function* readRows(file, names) {
  let places;
  for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
    const cells = line.split(",");
    if (!places) {
      places = names.map((name) => cells.indexOf(name));
      if (places.includes(-1)) throw new Error(`${file} has no column ${names[places.indexOf(-1)]}.`);
    } else if (line) {
      yield places.map((place) => numberIn(cells[place]));
    }
  }
}

function chunkOf(rows) {
  const values = rows.flat();
  const data = Buffer.alloc(8 * values.length);
  values.forEach((value, index) => data.writeDoubleLE(value, 8 * index));
  return { chunk: { rows: { elementType: "ELEMENT_TYPE_FLOAT64", shape: [rows.length, rows[0].length], data } } };
}

async function* requests(rows, options) {
  yield { start: { options } };
  let batch = [];
  let rowCount = 0;
  for await (const row of rows) {
    rowCount += 1;
    if (batch.push(row) * row.length >= CHUNK_VALUES) {
      yield chunkOf(batch);
      batch = [];
    }
  }
  if (batch.length) yield chunkOf(batch);
  yield { commit: { rowCount } };
}

// Long fields come in parts, which are joined.
async function readResult(replies) {
  const parts = { perCluster: [], perRow: [] };
  let summary;
  for await (const reply of replies) {
    if (reply.reply === "summary") summary = reply.summary;
    else parts[reply.reply]?.push(reply[reply.reply]);
  }
  return {
    clusterCount: summary.clusterCount,
    sizes: parts.perCluster.flatMap((part) => part.sizes),
    members: parts.perCluster.flatMap((part) => part.members),
    centres: parts.perCluster.flatMap((part) => part.centres),
    labels: parts.perRow.flatMap((part) => part.labels),
    noise: parts.perRow.flatMap((part) => part.noise),
  };
}

async function cluster(file, columns, address) {
  const { client, metadata } = connect(address, process.env);
  const call = client.clusterStream(metadata);
  try {
    // pipeline waits whenever the server does, so the file is never held whole.
    const upload = pipeline(requests(readRows(file, columns.split(",")), { method: "METHOD_AUTO" }), call);
    const [result] = await Promise.all([readResult(call), upload]);
    return result;
  } finally {
    call.cancel();
    client.close();
  }
}

const [file, columns, address = "127.0.0.1:50051"] = process.argv.slice(2);
try {
  if (!columns) throw new Error("Usage: node cluster.js FILE COLUMN,COLUMN... [HOST:PORT]");
  console.log(JSON.stringify(await cluster(file, columns, address)));
} catch (error) {
  const [reason] = error.metadata?.get("peakline-reason") ?? [];
  console.error(reason ? `${reason}: ${error.details}` : error.message);
  process.exitCode = 1;
}

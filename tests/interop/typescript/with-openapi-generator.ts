// Uses a client from openapi-generator's typescript-fetch. Prints what it read, as JSON.
import { Configuration, JobsApi, OperationsApi } from "./generated/index";

async function main(basePath: string) {
  const configuration = new Configuration({ basePath });
  const api = new JobsApi(configuration);
  const rows = [[1, 2, 3, 4], [3, 4, 1, 2], [2, 1, 4, 3], [4, 3, 2, 0]];

  const status = await api.submitJob({
    wait: 30,
    job: {
      board: rows,
      rules: {
        constraints: [
          { type: "thermo", cells: [[0, 1], [0, 0]] },
          { type: "white_dot", cells: [[0, 0], [0, 1]] },
        ],
      },
    },
  });
  const batch = await api.submitJob({
    wait: 30,
    job: { boards: ["1234341221434321", rows, rows.flat(), { board: rows, ref: "item" }, "?"] },
  });
  const page = await api.getResults({ id: batch.id });
  const found = await api.lookUpJobs({ lookupRequest: { ids: [batch.id, "unknown"] } });
  const listed = await api.listJobs({ state: "done" });
  const service = await new OperationsApi(configuration).getStatus();

  console.log(JSON.stringify({
    conflicts: status.result?.conflicts.map((conflict) => [conflict.rule, conflict.cells]),
    rows: page.rows.map((row) => ("error" in row ? row.error.code : row.valid)),
    found: found.jobs.map((job) => ("state" in job ? job.state : job.error.code)),
    isListed: listed.jobs.some((job) => job.id === batch.id),
    accepting: service.accepting,
  }));
}

declare const process: { argv: string[] };
main(process.argv[2]);

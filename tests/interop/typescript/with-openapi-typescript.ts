// Uses the types from openapi-typescript, through openapi-fetch. Prints what it read, as JSON.
import createClient from "openapi-fetch";
import type { paths } from "./types";

async function main(baseUrl: string) {
  const { data, error } = await createClient<paths>({ baseUrl }).POST("/v1/jobs", {
    params: { query: { wait: 30 } },
    body: {
      board: "1234341221434321",
      rules: {
        constraints: [
          { type: "thermo", cells: [[0, 1], [0, 0]] },
          { type: "white_dot", cells: [[0, 0], [0, 1]] },
        ],
      },
    },
  });
  if (error) throw new Error(error.detail);
  const conflicts = data.result?.conflicts.map((conflict) => [conflict.rule, conflict.cells]);
  console.log(JSON.stringify({ conflicts }));
}

declare const process: { argv: string[] };
main(process.argv[2]);

import { expect, test } from "vitest";
import { drawChart } from "../../bench/report/chart.js";
import { joinTables, spread, spreadOfRatios, table } from "../../bench/report/format.js";
import { headlineOf } from "../../bench/report/headline.js";
import { checkBoards } from "../../bench/whole/check.js";
import { SHAPES } from "../../bench/whole/contract.js";
import { WHOLE_CPU, WHOLE_DOWN, validityOf } from "../../bench/whole/part.js";

const ROUND = { microseconds: 1, bytesDown: 1, bytesUp: 1, clientPace: 1, serverPace: 1 };

test("a time is the median of its rounds, with their range", () => {
  expect(spread([5, 1, 1200, 2, 3])).toBe("3.00 (1.00–1,200)");
  expect(spread([1, 2, 4, 9])).toBe("3.00 (1.00–9.00)");
});

test("a ratio is taken round by round, and is not that of the medians", () => {
  expect(spreadOfRatios([1, 2, 30], [2, 20, 10])).toBe("0.50 (0.10–3.00)");
});

test("one round that fell behind keeps a workload's figures out of the README and the chart", () => {
  const mark = validityOf([[ROUND, { ...ROUND, clientPace: 0.5 }], [ROUND]]);
  const partOf = (name) =>
    [WHOLE_CPU, WHOLE_DOWN].map((title) =>
      table(title, [
        ["Workload", "Link", "netgen", "Colyseus", "Ratio"],
        [name, "WebSocket", "1,000 (900–1,100)", "2,000", "0.50 (0.45–0.55)"],
      ]),
    );
  const tables = joinTables([...partOf("tables" + validityOf([[ROUND], [ROUND]])), ...partOf("rooms" + mark)]);
  expect(mark).toBe(" (NOT VALID: clients ran at 50%)");
  expect(headlineOf(tables).rows.map((row) => row[3])).toEqual(["Server CPU", "0.50", "not valid"]);
  expect(drawChart(tables)).toContain("tables, WebSocket");
  expect(drawChart(tables)).not.toContain("rooms");
});

test("a run of tables fails if a move was lost, or a player holds another board", () => {
  const position = { turn: 4, cells: [1, 2] };
  const seated = { position, moves: 1 };
  const check = (last) => () => checkBoards(SHAPES.tables, [position], [seated, seated, seated, last]);
  expect(check(seated)).not.toThrow();
  expect(check({ position, moves: 2 })).toThrow("made 5 moves, and its server 4");
  expect(check({ position: { turn: 4, cells: [1, 0] }, moves: 1 })).toThrow("does not hold the server's board");
});

// SPDX-License-Identifier: GPL-2.0-only
// Each request adds a listener that is never removed, and that keeps the request's rows.
// The program answers as requests.h does.
"use strict";
const { EventEmitter } = require("events");

const settings = new EventEmitter().setMaxListeners(0);
const recent = [];

function loadRows(id) {
	return new Array(9000).fill(id + 0.5);
}

function handle(id) {
	const rows = loadRows(id);

	settings.on("change", () => rows.reverse());
	recent[id % 50] = Buffer.alloc(8000, 1);
}

process.stdin.on("data", line => {
	for (let id = 0; id < Number(line); id++)
		handle(id);
	console.log(process.pid.toString(16));
});

BEGIN TRANSACTION;
CREATE TABLE accounts (
	account TEXT NOT NULL, 
	swept_at DOUBLE NOT NULL, 
	page INTEGER NOT NULL, 
	resting_until DOUBLE NOT NULL, 
	PRIMARY KEY (account)
);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
CREATE TABLE chores (
	name TEXT NOT NULL, 
	done_at DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE entries (
	run_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	sha TEXT, 
	entry TEXT NOT NULL, 
	PRIMARY KEY (run_id, number), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "entries" VALUES(1,1,NULL,'{"number":1,"at":"2026-12-29T21:36:52.772773Z","version":"0.1.0","segment":0,"event":{"kind":"started","message":"","actor":null,"commit":null,"verdict":null,"audit":null,"finalization":null}}');
INSERT INTO "entries" VALUES(1,2,'c139c742a4f461316ea6321ff1d8155382ad228c','{"number":2,"at":"2026-12-29T21:36:52.912729Z","version":"0.1.0","segment":0,"event":{"kind":"verdict","message":"","actor":null,"commit":{"sha":"c139c742a4f461316ea6321ff1d8155382ad228c","tree":"afab3591ee69f798184bd55b8b8e5e3fdefdc0d5","parents":["a32aaa1c25552cad71c4fed60fb52f5c42f549ec"],"message":"Start\n"},"verdict":{"schema":1,"status":"KEEP","reason":"calibrated","message":"Scripted.","score":null,"interval":null,"commit":"c139c742a4f461316ea6321ff1d8155382ad228c","baseline":"a32aaa1c25552cad71c4fed60fb52f5c42f549ec","anchor":"a32aaa1c25552cad71c4fed60fb52f5c42f549ec","experiment":0,"settled_head":"c139c742a4f461316ea6321ff1d8155382ad228c","stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-72a6202258db85f20724ab652ea7024c","samples":[],"machine":{},"seconds":{}},"audit":null,"finalization":null}}');
INSERT INTO "entries" VALUES(1,3,'f5a573a09abe4f19b154ce1f26ca5c0e35717d67','{"number":3,"at":"2026-12-29T21:36:53.125859Z","version":"0.1.0","segment":0,"event":{"kind":"verdict","message":"","actor":null,"commit":{"sha":"f5a573a09abe4f19b154ce1f26ca5c0e35717d67","tree":"3dbba5a5ffd772d67c97cd088afdef42367159ad","parents":["c139c742a4f461316ea6321ff1d8155382ad228c"],"message":"first win\n"},"verdict":{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.5,"interval":[0.49,0.51],"commit":"f5a573a09abe4f19b154ce1f26ca5c0e35717d67","baseline":"a32aaa1c25552cad71c4fed60fb52f5c42f549ec","anchor":"a32aaa1c25552cad71c4fed60fb52f5c42f549ec","experiment":1,"settled_head":"f5a573a09abe4f19b154ce1f26ca5c0e35717d67","stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-58ce508b553e193f0ea961c70238ab8d","samples":[],"machine":{},"seconds":{}},"audit":null,"finalization":null}}');
INSERT INTO "entries" VALUES(1,4,'325299130ae84d0696d898b5d044eb315a161c78','{"number":4,"at":"2026-12-29T21:36:53.319595Z","version":"0.1.0","segment":0,"event":{"kind":"verdict","message":"","actor":null,"commit":{"sha":"325299130ae84d0696d898b5d044eb315a161c78","tree":"7973ea84c52ffb93f34d4bfd2dac1f63fbfdb9f9","parents":["f5a573a09abe4f19b154ce1f26ca5c0e35717d67"],"message":"second win\n"},"verdict":{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.8,"interval":[0.79,0.81],"commit":"325299130ae84d0696d898b5d044eb315a161c78","baseline":"f5a573a09abe4f19b154ce1f26ca5c0e35717d67","anchor":"a32aaa1c25552cad71c4fed60fb52f5c42f549ec","experiment":2,"settled_head":"325299130ae84d0696d898b5d044eb315a161c78","stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-ee88d729db8a12654a01fc7e3b0eced8","samples":[],"machine":{},"seconds":{}},"audit":null,"finalization":null}}');
INSERT INTO "entries" VALUES(1,5,NULL,'{"number":5,"at":"2026-12-29T21:36:53.668374Z","version":"0.1.0","segment":0,"event":{"kind":"part_measured","message":"autoresearch-final/t/3252991/1-first-win","actor":null,"commit":null,"verdict":{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.5,"interval":[0.49,0.51],"commit":"7cafabdb071e1350f5fefd3beb5952ddd12d7757","baseline":"a32aaa1c25552cad71c4fed60fb52f5c42f549ec","anchor":null,"experiment":null,"settled_head":null,"stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-f9074b208a3d5658b50b641a4cc1370c","samples":[],"machine":{},"seconds":{}},"audit":null,"finalization":null}}');
CREATE TABLE intents (
	id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	intent TEXT NOT NULL, 
	tried BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
CREATE TABLE judgements (
	run_id INTEGER NOT NULL, 
	baseline TEXT NOT NULL, 
	tree TEXT NOT NULL, 
	verdict TEXT NOT NULL, 
	PRIMARY KEY (run_id, baseline, tree), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "judgements" VALUES(1,'a32aaa1c25552cad71c4fed60fb52f5c42f549ec','3dbba5a5ffd772d67c97cd088afdef42367159ad','{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.5,"interval":[0.49,0.51],"commit":"f5a573a09abe4f19b154ce1f26ca5c0e35717d67","baseline":"a32aaa1c25552cad71c4fed60fb52f5c42f549ec","anchor":null,"experiment":1,"settled_head":null,"stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-58ce508b553e193f0ea961c70238ab8d","samples":[],"machine":{},"seconds":{}}');
INSERT INTO "judgements" VALUES(1,'f5a573a09abe4f19b154ce1f26ca5c0e35717d67','7973ea84c52ffb93f34d4bfd2dac1f63fbfdb9f9','{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.8,"interval":[0.79,0.81],"commit":"325299130ae84d0696d898b5d044eb315a161c78","baseline":"f5a573a09abe4f19b154ce1f26ca5c0e35717d67","anchor":null,"experiment":2,"settled_head":null,"stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-ee88d729db8a12654a01fc7e3b0eced8","samples":[],"machine":{},"seconds":{}}');
CREATE TABLE landmarks (
	run_id INTEGER NOT NULL, 
	sha TEXT NOT NULL, 
	PRIMARY KEY (run_id, sha), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "landmarks" VALUES(1,'c139c742a4f461316ea6321ff1d8155382ad228c');
INSERT INTO "landmarks" VALUES(1,'f5a573a09abe4f19b154ce1f26ca5c0e35717d67');
INSERT INTO "landmarks" VALUES(1,'325299130ae84d0696d898b5d044eb315a161c78');
CREATE TABLE presses (
	id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	delivery TEXT NOT NULL, 
	author TEXT NOT NULL, 
	body TEXT NOT NULL, 
	obeyed BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_presses_run_delivery UNIQUE (run_id, delivery), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
CREATE TABLE runs (
	id INTEGER NOT NULL, 
	repository TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	tag TEXT NOT NULL, 
	account TEXT NOT NULL, 
	run TEXT NOT NULL, 
	state TEXT, 
	ended BOOLEAN NOT NULL, 
	entries INTEGER NOT NULL, 
	copied INTEGER NOT NULL, 
	due_at DOUBLE, 
	lease TEXT, 
	lease_until DOUBLE, 
	shelved BOOLEAN NOT NULL, 
	looked_at DOUBLE NOT NULL, 
	active_at DOUBLE NOT NULL, 
	heard_at DOUBLE NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_runs_repository_number UNIQUE (repository, number)
);
INSERT INTO "runs" VALUES(1,'r',1,'t','','{"repository":"r","number":1,"tag":"t","base_branch":"main","account":"","address":{"started_at":"a32aaa1c25552cad71c4fed60fb52f5c42f549ec"}}','{"phase":"running","cause":null,"stop_requested_by":null,"waiting":[],"rebaseline_by":null,"anchor":"a32aaa1c25552cad71c4fed60fb52f5c42f549ec","baseline":"325299130ae84d0696d898b5d044eb315a161c78","baseline_tree":"7973ea84c52ffb93f34d4bfd2dac1f63fbfdb9f9","policy":{"goal":"","maintainers":[],"decide":"referee","max_experiments":null,"max_consecutive_rejections":null,"audit_every":20,"max_regress_pct":5.0,"max_memory_regress_pct":25.0},"segment":0,"origin":"a32aaa1c25552cad71c4fed60fb52f5c42f549ec","calibrated":true,"calibration":null,"history":{"drift":{},"simplified":1.0,"before_simplified":null},"tally":{"experiments":2,"counts":{"KEEP":2},"recent":[{"experiment":1,"commit":"f5a573a09abe4f19b154ce1f26ca5c0e35717d67","subject":"first win","status":"KEEP","reason":"improved","score":0.5},{"experiment":2,"commit":"325299130ae84d0696d898b5d044eb315a161c78","subject":"second win","status":"KEEP","reason":"improved","score":0.8}],"rejections":0,"earlier":0,"assessed":0,"unsteady":0,"levels":[],"wins":[{"experiment":1,"commit":"f5a573a09abe4f19b154ce1f26ca5c0e35717d67","subject":"first win","status":"KEEP","reason":"improved","score":0.5},{"experiment":2,"commit":"325299130ae84d0696d898b5d044eb315a161c78","subject":"second win","status":"KEEP","reason":"improved","score":0.8}],"score":0.4,"variance":0.0005563729773801595,"curve":[[1,0.5],[2,0.4]]},"fresh":null,"audit":null,"finalization":{"baseline":"325299130ae84d0696d898b5d044eb315a161c78","draft":null,"parts":[{"branch":"autoresearch-final/t/3252991/1-first-win","commit":"7cafabdb071e1350f5fefd3beb5952ddd12d7757","title":"perf: first win","experiments":[1],"url":null,"alone":{"commit":"7cafabdb071e1350f5fefd3beb5952ddd12d7757","after":2,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.5,"interval":[0.49,0.51]},"warning":null,"problem":null,"finished":true},{"branch":"autoresearch-final/t/3252991/2-second-win","commit":"eb9abfae18ce770cadae0d1d221a5947e81f3f03","title":"perf: second win","experiments":[2],"url":null,"alone":null,"warning":null,"problem":null,"finished":false}],"problem":null,"done":false},"branch":{"head":"325299130ae84d0696d898b5d044eb315a161c78","cursor":"325299130ae84d0696d898b5d044eb315a161c78","line":[],"answered":[],"rejected":[],"obstacle":null},"flight":{"job":{"kind":"end_to_end","anchor":"a32aaa1c25552cad71c4fed60fb52f5c42f549ec","baseline":"a32aaa1c25552cad71c4fed60fb52f5c42f549ec","candidate":"eb9abfae18ce770cadae0d1d221a5947e81f3f03","nonce":"1-ec434f23f7365d66190f690116e9a303","experiment":null,"history":{"drift":{},"simplified":1.0,"before_simplified":null}},"commit":null,"errand":"part","attempt":1,"sent":true,"ticket":"1-ec434f23f7365d66190f690116e9a303","hearing":null,"verdict":null,"decided":false,"recorded":false,"revert":null},"requests":[{"command":"finalize","comment":0}],"comment_cursor":"1","shown":"325299130ae84d0696d898b5d044eb315a161c78 running True None None","charted":"85cf56686445aa0f67a2eff1507d9006ab20301873b7d43a3ab776d81e889c7e"}',0,5,5,NULL,'fca9b8f8587ba68a48e3b27fb3200b31',1.79858024382549762723e+09,0,1.79858021364067387584e+09,1.79858021382529020305e+09,0.0);
CREATE TABLE slots (
	id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	nonce TEXT NOT NULL, 
	held BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_slots_run UNIQUE (run_id), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
CREATE INDEX ix_runs_due_at ON runs (due_at);
CREATE INDEX ix_runs_lease_until ON runs (lease_until);
CREATE INDEX ix_entries_sha ON entries (run_id, sha, number);
CREATE INDEX ix_intents_run_id ON intents (run_id);
COMMIT;

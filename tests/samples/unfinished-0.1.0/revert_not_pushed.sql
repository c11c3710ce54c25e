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
INSERT INTO "entries" VALUES(1,1,NULL,'{"number":1,"at":"2026-12-29T21:36:50.980995Z","version":"0.1.0","segment":0,"event":{"kind":"started","message":"","actor":null,"commit":null,"verdict":null,"audit":null,"finalization":null}}');
INSERT INTO "entries" VALUES(1,2,'34ff09ba16b5e36960a8d10c2c4aa88cc70a4448','{"number":2,"at":"2026-12-29T21:36:51.120615Z","version":"0.1.0","segment":0,"event":{"kind":"verdict","message":"","actor":null,"commit":{"sha":"34ff09ba16b5e36960a8d10c2c4aa88cc70a4448","tree":"afab3591ee69f798184bd55b8b8e5e3fdefdc0d5","parents":["96e909431eee7d4033c74b2d53582f1c146b217a"],"message":"Start\n"},"verdict":{"schema":1,"status":"KEEP","reason":"calibrated","message":"Scripted.","score":null,"interval":null,"commit":"34ff09ba16b5e36960a8d10c2c4aa88cc70a4448","baseline":"96e909431eee7d4033c74b2d53582f1c146b217a","anchor":"96e909431eee7d4033c74b2d53582f1c146b217a","experiment":0,"settled_head":"34ff09ba16b5e36960a8d10c2c4aa88cc70a4448","stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-dcd45b292b2221bcb7b40f8f7e192102","samples":[],"machine":{},"seconds":{}},"audit":null,"finalization":null}}');
INSERT INTO "entries" VALUES(1,3,'b9c5fbf90d2ed35c93087caf5a8f42b982db01a6','{"number":3,"at":"2026-12-29T21:36:51.311691Z","version":"0.1.0","segment":0,"event":{"kind":"verdict","message":"","actor":null,"commit":{"sha":"b9c5fbf90d2ed35c93087caf5a8f42b982db01a6","tree":"3dbba5a5ffd772d67c97cd088afdef42367159ad","parents":["34ff09ba16b5e36960a8d10c2c4aa88cc70a4448"],"message":"first win\n"},"verdict":{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.5,"interval":[0.49,0.51],"commit":"b9c5fbf90d2ed35c93087caf5a8f42b982db01a6","baseline":"96e909431eee7d4033c74b2d53582f1c146b217a","anchor":"96e909431eee7d4033c74b2d53582f1c146b217a","experiment":1,"settled_head":"b9c5fbf90d2ed35c93087caf5a8f42b982db01a6","stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-99ba6eb3e1f6d7b0b9ec87e74d72d739","samples":[],"machine":{},"seconds":{}},"audit":null,"finalization":null}}');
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
INSERT INTO "judgements" VALUES(1,'96e909431eee7d4033c74b2d53582f1c146b217a','3dbba5a5ffd772d67c97cd088afdef42367159ad','{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.5,"interval":[0.49,0.51],"commit":"b9c5fbf90d2ed35c93087caf5a8f42b982db01a6","baseline":"96e909431eee7d4033c74b2d53582f1c146b217a","anchor":null,"experiment":1,"settled_head":null,"stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-99ba6eb3e1f6d7b0b9ec87e74d72d739","samples":[],"machine":{},"seconds":{}}');
INSERT INTO "judgements" VALUES(1,'b9c5fbf90d2ed35c93087caf5a8f42b982db01a6','a9d44894d44d8824eb7cd9a0c099d5d2b3fc0c4f','{"schema":1,"status":"DISCARD","reason":"inconclusive","message":"Scripted.","score":null,"interval":null,"commit":"6fd8a35e69e23f4ff961f4e28906f4ae1e81b5d0","baseline":"b9c5fbf90d2ed35c93087caf5a8f42b982db01a6","anchor":null,"experiment":2,"settled_head":null,"stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-ac9685e8cf7506878c3b1c475ff72be5","samples":[],"machine":{},"seconds":{}}');
CREATE TABLE landmarks (
	run_id INTEGER NOT NULL, 
	sha TEXT NOT NULL, 
	PRIMARY KEY (run_id, sha), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "landmarks" VALUES(1,'34ff09ba16b5e36960a8d10c2c4aa88cc70a4448');
INSERT INTO "landmarks" VALUES(1,'b9c5fbf90d2ed35c93087caf5a8f42b982db01a6');
INSERT INTO "landmarks" VALUES(1,'a5ea91e12da31447cb5ad9d0a9c0369ef17af965');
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
INSERT INTO "runs" VALUES(1,'r',1,'t','','{"repository":"r","number":1,"tag":"t","base_branch":"main","account":"","address":{"started_at":"96e909431eee7d4033c74b2d53582f1c146b217a"}}','{"phase":"running","cause":null,"stop_requested_by":null,"waiting":[],"rebaseline_by":null,"anchor":"96e909431eee7d4033c74b2d53582f1c146b217a","baseline":"b9c5fbf90d2ed35c93087caf5a8f42b982db01a6","baseline_tree":"3dbba5a5ffd772d67c97cd088afdef42367159ad","policy":{"goal":"","maintainers":[],"decide":"referee","max_experiments":null,"max_consecutive_rejections":null,"audit_every":20,"max_regress_pct":5.0,"max_memory_regress_pct":25.0},"segment":0,"origin":"96e909431eee7d4033c74b2d53582f1c146b217a","calibrated":true,"calibration":null,"history":{"drift":{},"simplified":1.0,"before_simplified":null},"tally":{"experiments":1,"counts":{"KEEP":1},"recent":[{"experiment":1,"commit":"b9c5fbf90d2ed35c93087caf5a8f42b982db01a6","subject":"first win","status":"KEEP","reason":"improved","score":0.5}],"rejections":0,"earlier":0,"assessed":0,"unsteady":0,"levels":[],"wins":[{"experiment":1,"commit":"b9c5fbf90d2ed35c93087caf5a8f42b982db01a6","subject":"first win","status":"KEEP","reason":"improved","score":0.5}],"score":0.5,"variance":0.00040010669938850995,"curve":[[1,0.5]]},"fresh":null,"audit":null,"finalization":null,"branch":{"head":"6fd8a35e69e23f4ff961f4e28906f4ae1e81b5d0","cursor":"b9c5fbf90d2ed35c93087caf5a8f42b982db01a6","line":[{"sha":"6fd8a35e69e23f4ff961f4e28906f4ae1e81b5d0","tree":"a9d44894d44d8824eb7cd9a0c099d5d2b3fc0c4f","parents":["b9c5fbf90d2ed35c93087caf5a8f42b982db01a6"],"message":"dud\n"}],"answered":[],"rejected":[],"obstacle":null},"flight":{"job":{"kind":"experiment","anchor":"96e909431eee7d4033c74b2d53582f1c146b217a","baseline":"b9c5fbf90d2ed35c93087caf5a8f42b982db01a6","candidate":"6fd8a35e69e23f4ff961f4e28906f4ae1e81b5d0","nonce":"1-ac9685e8cf7506878c3b1c475ff72be5","experiment":2,"history":{"drift":{},"simplified":1.0,"before_simplified":null}},"commit":{"sha":"6fd8a35e69e23f4ff961f4e28906f4ae1e81b5d0","tree":"a9d44894d44d8824eb7cd9a0c099d5d2b3fc0c4f","parents":["b9c5fbf90d2ed35c93087caf5a8f42b982db01a6"],"message":"dud\n"},"errand":null,"attempt":1,"sent":true,"ticket":"1-ac9685e8cf7506878c3b1c475ff72be5","hearing":null,"verdict":{"schema":1,"status":"DISCARD","reason":"inconclusive","message":"Scripted.","score":null,"interval":null,"commit":"6fd8a35e69e23f4ff961f4e28906f4ae1e81b5d0","baseline":"b9c5fbf90d2ed35c93087caf5a8f42b982db01a6","anchor":null,"experiment":2,"settled_head":null,"stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-ac9685e8cf7506878c3b1c475ff72be5","samples":[],"machine":{},"seconds":{}},"decided":false,"recorded":false,"revert":{"sha":"a5ea91e12da31447cb5ad9d0a9c0369ef17af965","tree":"3dbba5a5ffd772d67c97cd088afdef42367159ad","parents":["6fd8a35e69e23f4ff961f4e28906f4ae1e81b5d0"],"message":"Revert experiment 2\n\nThis undoes 6fd8a35e69e23f4ff961f4e28906f4ae1e81b5d0 and restores the baseline''s tree.\n\nResult: DISCARD inconclusive\n"}},"requests":[],"comment_cursor":"0","shown":"6fd8a35e69e23f4ff961f4e28906f4ae1e81b5d0 running False None None","charted":"237fa2e2faef4ed4363dcf2486300dd7a8e37873096481244eef42fe2acb9f23"}',0,3,3,NULL,'586452f22e906eb63a7d4ed743622396',1.79858024148320674896e+09,0,1.79858021145691847797e+09,1.79858021148296093943e+09,0.0);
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

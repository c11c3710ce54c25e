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
INSERT INTO "entries" VALUES(1,1,NULL,'{"number":1,"at":"2026-12-29T21:36:49.862499Z","version":"0.1.0","segment":0,"event":{"kind":"started","message":"","actor":null,"commit":null,"verdict":null,"audit":null,"finalization":null}}');
INSERT INTO "entries" VALUES(1,2,'56940504d919064ede0672a709604d91eac415fe','{"number":2,"at":"2026-12-29T21:36:50.001252Z","version":"0.1.0","segment":0,"event":{"kind":"verdict","message":"","actor":null,"commit":{"sha":"56940504d919064ede0672a709604d91eac415fe","tree":"afab3591ee69f798184bd55b8b8e5e3fdefdc0d5","parents":["f6cdcddfb325c9a48e25db5b0998978478e81640"],"message":"Start\n"},"verdict":{"schema":1,"status":"KEEP","reason":"calibrated","message":"Scripted.","score":null,"interval":null,"commit":"56940504d919064ede0672a709604d91eac415fe","baseline":"f6cdcddfb325c9a48e25db5b0998978478e81640","anchor":"f6cdcddfb325c9a48e25db5b0998978478e81640","experiment":0,"settled_head":"56940504d919064ede0672a709604d91eac415fe","stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-eaed7d5731e2c3f4d3801339b0a5e019","samples":[],"machine":{},"seconds":{}},"audit":null,"finalization":null}}');
INSERT INTO "entries" VALUES(1,3,'7ce908370105a34e78b4ad02c3f600c192d42139','{"number":3,"at":"2026-12-29T21:36:50.185869Z","version":"0.1.0","segment":0,"event":{"kind":"verdict","message":"","actor":null,"commit":{"sha":"7ce908370105a34e78b4ad02c3f600c192d42139","tree":"3dbba5a5ffd772d67c97cd088afdef42367159ad","parents":["56940504d919064ede0672a709604d91eac415fe"],"message":"first win\n"},"verdict":{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.5,"interval":[0.49,0.51],"commit":"7ce908370105a34e78b4ad02c3f600c192d42139","baseline":"f6cdcddfb325c9a48e25db5b0998978478e81640","anchor":"f6cdcddfb325c9a48e25db5b0998978478e81640","experiment":1,"settled_head":"7ce908370105a34e78b4ad02c3f600c192d42139","stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-fd9618df581f6107648d1c0e463217f4","samples":[],"machine":{},"seconds":{}},"audit":null,"finalization":null}}');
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
INSERT INTO "judgements" VALUES(1,'f6cdcddfb325c9a48e25db5b0998978478e81640','3dbba5a5ffd772d67c97cd088afdef42367159ad','{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.5,"interval":[0.49,0.51],"commit":"7ce908370105a34e78b4ad02c3f600c192d42139","baseline":"f6cdcddfb325c9a48e25db5b0998978478e81640","anchor":null,"experiment":1,"settled_head":null,"stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-fd9618df581f6107648d1c0e463217f4","samples":[],"machine":{},"seconds":{}}');
CREATE TABLE landmarks (
	run_id INTEGER NOT NULL, 
	sha TEXT NOT NULL, 
	PRIMARY KEY (run_id, sha), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "landmarks" VALUES(1,'56940504d919064ede0672a709604d91eac415fe');
INSERT INTO "landmarks" VALUES(1,'7ce908370105a34e78b4ad02c3f600c192d42139');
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
INSERT INTO "runs" VALUES(1,'r',1,'t','','{"repository":"r","number":1,"tag":"t","base_branch":"main","account":"","address":{"started_at":"f6cdcddfb325c9a48e25db5b0998978478e81640"}}','{"phase":"running","cause":null,"stop_requested_by":null,"waiting":[],"rebaseline_by":null,"anchor":"f6cdcddfb325c9a48e25db5b0998978478e81640","baseline":"7ce908370105a34e78b4ad02c3f600c192d42139","baseline_tree":"3dbba5a5ffd772d67c97cd088afdef42367159ad","policy":{"goal":"","maintainers":[],"decide":"referee","max_experiments":null,"max_consecutive_rejections":null,"audit_every":20,"max_regress_pct":5.0,"max_memory_regress_pct":25.0},"segment":0,"origin":"f6cdcddfb325c9a48e25db5b0998978478e81640","calibrated":true,"calibration":null,"history":{"drift":{},"simplified":1.0,"before_simplified":null},"tally":{"experiments":1,"counts":{"KEEP":1},"recent":[{"experiment":1,"commit":"7ce908370105a34e78b4ad02c3f600c192d42139","subject":"first win","status":"KEEP","reason":"improved","score":0.5}],"rejections":0,"earlier":0,"assessed":0,"unsteady":0,"levels":[],"wins":[{"experiment":1,"commit":"7ce908370105a34e78b4ad02c3f600c192d42139","subject":"first win","status":"KEEP","reason":"improved","score":0.5}],"score":0.5,"variance":0.00040010669938850995,"curve":[[1,0.5]]},"fresh":null,"audit":null,"finalization":null,"branch":{"head":"2589f1a2cb7d1b074bf9acaa4153ef6a27ecc90c","cursor":"7ce908370105a34e78b4ad02c3f600c192d42139","line":[{"sha":"2d2ebb8fd6fa867d98888a49f58089fe0e25edfe","tree":"31223488d809103146793f0cb4c5561d2b929def","parents":["7ce908370105a34e78b4ad02c3f600c192d42139"],"message":"running\n"},{"sha":"2589f1a2cb7d1b074bf9acaa4153ef6a27ecc90c","tree":"d5f48723365020355369f5e4c08ada0f47bfd093","parents":["2d2ebb8fd6fa867d98888a49f58089fe0e25edfe"],"message":"waiting\n"}],"answered":[],"rejected":[],"obstacle":null},"flight":{"job":{"kind":"experiment","anchor":"f6cdcddfb325c9a48e25db5b0998978478e81640","baseline":"7ce908370105a34e78b4ad02c3f600c192d42139","candidate":"2d2ebb8fd6fa867d98888a49f58089fe0e25edfe","nonce":"1-808ed8e3aeaee905ee264c555862b1f1","experiment":2,"history":{"drift":{},"simplified":1.0,"before_simplified":null}},"commit":{"sha":"2d2ebb8fd6fa867d98888a49f58089fe0e25edfe","tree":"31223488d809103146793f0cb4c5561d2b929def","parents":["7ce908370105a34e78b4ad02c3f600c192d42139"],"message":"running\n"},"errand":null,"attempt":1,"sent":true,"ticket":"1-808ed8e3aeaee905ee264c555862b1f1","hearing":null,"verdict":null,"decided":false,"recorded":false,"revert":null},"requests":[],"comment_cursor":"0","shown":"2589f1a2cb7d1b074bf9acaa4153ef6a27ecc90c running False None None","charted":"94c57a7c6905d78254c7d3ab83b8785b761be319e9d9233864b833f90bc072e9"}',0,3,3,NULL,'701676591c320f2ea1f0828ad13c9e0e',1.79858024048131322865e+09,0,1.79858021041986083986e+09,1.79858021047002744671e+09,0.0);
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

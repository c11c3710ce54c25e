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
INSERT INTO "entries" VALUES(1,1,NULL,'{"number":1,"at":"2026-12-29T21:36:51.836899Z","version":"0.1.0","segment":0,"event":{"kind":"started","message":"","actor":null,"commit":null,"verdict":null,"audit":null,"finalization":null}}');
INSERT INTO "entries" VALUES(1,2,'3d825297955ad203826c754a238badfc78f3f425','{"number":2,"at":"2026-12-29T21:36:51.952363Z","version":"0.1.0","segment":0,"event":{"kind":"verdict","message":"","actor":null,"commit":{"sha":"3d825297955ad203826c754a238badfc78f3f425","tree":"982bd4f56ee54497766db173dbb3747f44f8f267","parents":["7e548380280d86139f366cb06dd93e5a7050b02b"],"message":"Start\n"},"verdict":{"schema":1,"status":"KEEP","reason":"calibrated","message":"Scripted.","score":null,"interval":null,"commit":"3d825297955ad203826c754a238badfc78f3f425","baseline":"7e548380280d86139f366cb06dd93e5a7050b02b","anchor":"7e548380280d86139f366cb06dd93e5a7050b02b","experiment":0,"settled_head":"3d825297955ad203826c754a238badfc78f3f425","stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-5865a40d6a285b675692e55652183147","samples":[],"machine":{},"seconds":{}},"audit":null,"finalization":null}}');
INSERT INTO "entries" VALUES(1,3,'7c834bdd29cfaf4410b1a433f044a106bce876f2','{"number":3,"at":"2026-12-29T21:36:52.123088Z","version":"0.1.0","segment":0,"event":{"kind":"recommended","message":"","actor":null,"commit":{"sha":"7c834bdd29cfaf4410b1a433f044a106bce876f2","tree":"fe63d9cfd7bf9b11665e0c4cf2d3107bf0011e02","parents":["3d825297955ad203826c754a238badfc78f3f425"],"message":"first win\n"},"verdict":{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.5,"interval":[0.49,0.51],"commit":"7c834bdd29cfaf4410b1a433f044a106bce876f2","baseline":"7e548380280d86139f366cb06dd93e5a7050b02b","anchor":"7e548380280d86139f366cb06dd93e5a7050b02b","experiment":1,"settled_head":null,"stop_requested":false,"awaiting_decision":true,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-77b6bb665573f7ad93b1e11a72c5eb22","samples":[],"machine":{},"seconds":{}},"audit":null,"finalization":null}}');
INSERT INTO "entries" VALUES(1,4,'7c834bdd29cfaf4410b1a433f044a106bce876f2','{"number":4,"at":"2026-12-29T21:36:52.166159Z","version":"0.1.0","segment":0,"event":{"kind":"verdict","message":"","actor":null,"commit":{"sha":"7c834bdd29cfaf4410b1a433f044a106bce876f2","tree":"fe63d9cfd7bf9b11665e0c4cf2d3107bf0011e02","parents":["3d825297955ad203826c754a238badfc78f3f425"],"message":"first win\n"},"verdict":{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.5,"interval":[0.49,0.51],"commit":"7c834bdd29cfaf4410b1a433f044a106bce876f2","baseline":"7e548380280d86139f366cb06dd93e5a7050b02b","anchor":"7e548380280d86139f366cb06dd93e5a7050b02b","experiment":1,"settled_head":"7c834bdd29cfaf4410b1a433f044a106bce876f2","stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-77b6bb665573f7ad93b1e11a72c5eb22","samples":[],"machine":{},"seconds":{}},"audit":null,"finalization":null}}');
INSERT INTO "entries" VALUES(1,5,'a918312a60171d7d2793ab9616e11f40e6ef553e','{"number":5,"at":"2026-12-29T21:36:52.332848Z","version":"0.1.0","segment":0,"event":{"kind":"recommended","message":"","actor":null,"commit":{"sha":"a918312a60171d7d2793ab9616e11f40e6ef553e","tree":"33076d66c53442cd991184465d4a6f076376017c","parents":["7c834bdd29cfaf4410b1a433f044a106bce876f2"],"message":"undecided\n"},"verdict":{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.8,"interval":[0.79,0.81],"commit":"a918312a60171d7d2793ab9616e11f40e6ef553e","baseline":"7c834bdd29cfaf4410b1a433f044a106bce876f2","anchor":"7e548380280d86139f366cb06dd93e5a7050b02b","experiment":2,"settled_head":null,"stop_requested":false,"awaiting_decision":true,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-635d67ff27d6fbe0f9f4caa480fe2b25","samples":[],"machine":{},"seconds":{}},"audit":null,"finalization":null}}');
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
INSERT INTO "judgements" VALUES(1,'7e548380280d86139f366cb06dd93e5a7050b02b','fe63d9cfd7bf9b11665e0c4cf2d3107bf0011e02','{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.5,"interval":[0.49,0.51],"commit":"7c834bdd29cfaf4410b1a433f044a106bce876f2","baseline":"7e548380280d86139f366cb06dd93e5a7050b02b","anchor":null,"experiment":1,"settled_head":null,"stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-77b6bb665573f7ad93b1e11a72c5eb22","samples":[],"machine":{},"seconds":{}}');
INSERT INTO "judgements" VALUES(1,'7c834bdd29cfaf4410b1a433f044a106bce876f2','33076d66c53442cd991184465d4a6f076376017c','{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.8,"interval":[0.79,0.81],"commit":"a918312a60171d7d2793ab9616e11f40e6ef553e","baseline":"7c834bdd29cfaf4410b1a433f044a106bce876f2","anchor":null,"experiment":2,"settled_head":null,"stop_requested":false,"awaiting_decision":false,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-635d67ff27d6fbe0f9f4caa480fe2b25","samples":[],"machine":{},"seconds":{}}');
CREATE TABLE landmarks (
	run_id INTEGER NOT NULL, 
	sha TEXT NOT NULL, 
	PRIMARY KEY (run_id, sha), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "landmarks" VALUES(1,'3d825297955ad203826c754a238badfc78f3f425');
INSERT INTO "landmarks" VALUES(1,'7c834bdd29cfaf4410b1a433f044a106bce876f2');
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
INSERT INTO "runs" VALUES(1,'r',1,'t','','{"repository":"r","number":1,"tag":"t","base_branch":"main","account":"","address":{"started_at":"7e548380280d86139f366cb06dd93e5a7050b02b"}}','{"phase":"running","cause":null,"stop_requested_by":null,"waiting":[],"rebaseline_by":null,"anchor":"7e548380280d86139f366cb06dd93e5a7050b02b","baseline":"7c834bdd29cfaf4410b1a433f044a106bce876f2","baseline_tree":"fe63d9cfd7bf9b11665e0c4cf2d3107bf0011e02","policy":{"goal":"","maintainers":[],"decide":"agent","max_experiments":null,"max_consecutive_rejections":null,"audit_every":20,"max_regress_pct":5.0,"max_memory_regress_pct":25.0},"segment":0,"origin":"7e548380280d86139f366cb06dd93e5a7050b02b","calibrated":true,"calibration":null,"history":{"drift":{},"simplified":1.0,"before_simplified":null},"tally":{"experiments":1,"counts":{"KEEP":1},"recent":[{"experiment":1,"commit":"7c834bdd29cfaf4410b1a433f044a106bce876f2","subject":"first win","status":"KEEP","reason":"improved","score":0.5}],"rejections":0,"earlier":0,"assessed":0,"unsteady":0,"levels":[],"wins":[{"experiment":1,"commit":"7c834bdd29cfaf4410b1a433f044a106bce876f2","subject":"first win","status":"KEEP","reason":"improved","score":0.5}],"score":0.5,"variance":0.00040010669938850995,"curve":[[1,0.5]]},"fresh":null,"audit":null,"finalization":null,"branch":{"head":"a918312a60171d7d2793ab9616e11f40e6ef553e","cursor":"7c834bdd29cfaf4410b1a433f044a106bce876f2","line":[{"sha":"a918312a60171d7d2793ab9616e11f40e6ef553e","tree":"33076d66c53442cd991184465d4a6f076376017c","parents":["7c834bdd29cfaf4410b1a433f044a106bce876f2"],"message":"undecided\n"}],"answered":["a918312a60171d7d2793ab9616e11f40e6ef553e"],"rejected":[],"obstacle":null},"flight":{"job":{"kind":"experiment","anchor":"7e548380280d86139f366cb06dd93e5a7050b02b","baseline":"7c834bdd29cfaf4410b1a433f044a106bce876f2","candidate":"a918312a60171d7d2793ab9616e11f40e6ef553e","nonce":"1-635d67ff27d6fbe0f9f4caa480fe2b25","experiment":2,"history":{"drift":{},"simplified":1.0,"before_simplified":null}},"commit":{"sha":"a918312a60171d7d2793ab9616e11f40e6ef553e","tree":"33076d66c53442cd991184465d4a6f076376017c","parents":["7c834bdd29cfaf4410b1a433f044a106bce876f2"],"message":"undecided\n"},"errand":null,"attempt":1,"sent":true,"ticket":"1-635d67ff27d6fbe0f9f4caa480fe2b25","hearing":null,"verdict":{"schema":1,"status":"KEEP","reason":"improved","message":"Scripted.","score":0.8,"interval":[0.79,0.81],"commit":"a918312a60171d7d2793ab9616e11f40e6ef553e","baseline":"7c834bdd29cfaf4410b1a433f044a106bce876f2","anchor":null,"experiment":2,"settled_head":null,"stop_requested":false,"awaiting_decision":true,"hint":null,"warnings":[],"version":"0.1.0","deltas":[],"annotations":[],"net_lines":null,"calibration":null,"outputs":null,"assessment":null,"log":"","nonce":"1-635d67ff27d6fbe0f9f4caa480fe2b25","samples":[],"machine":{},"seconds":{}},"decided":false,"recorded":false,"revert":null},"requests":[],"comment_cursor":"1","shown":"a918312a60171d7d2793ab9616e11f40e6ef553e running False None None","charted":"215061abcf10e6c19ae7a7bdb5d576e8a6b0a62d6027a26ac74a04f13b9e5dde"}',0,5,5,NULL,'a5a6b83aa87de849aa9c2cab14e7a6be',1.79858024236521291732e+09,0,1.79858021231726694102e+09,1.79858021233451581002e+09,0.0);
CREATE TABLE slots (
	id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	nonce TEXT NOT NULL, 
	held BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_slots_run UNIQUE (run_id), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
CREATE INDEX ix_runs_lease_until ON runs (lease_until);
CREATE INDEX ix_runs_due_at ON runs (due_at);
CREATE INDEX ix_entries_sha ON entries (run_id, sha, number);
CREATE INDEX ix_intents_run_id ON intents (run_id);
COMMIT;

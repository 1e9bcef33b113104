// The steps around protoc that keep half a million generated lines from being compiled twice.
//
//   stage  gathers Flyte's protos and ours, and tells Maven whether they changed since the last build
//   adopt  backdates generated files that came out the same, so that javac skips them
//   seal   records the build as complete
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

const FLYTE = 'node_modules/@flyteorg/flyteidl/protos';
const OURS = 'src/main/proto';
const STAGED = 'target/proto';
const GENERATED = 'target/generated-sources/grpc';
const CLASSES = 'target/classes';
const SEAL = 'target/codegen.json';

const read = (file) => fs.readFileSync(file, 'utf8');
const digest = (text) => createHash('sha256').update(text).digest('hex');
const remove = (target) => fs.rmSync(target, { recursive: true, force: true });
const filesIn = (dir, suffix) =>
  fs.existsSync(dir) ? fs.readdirSync(dir, { recursive: true }).filter((f) => f.endsWith(suffix)).sort() : [];
const digestsIn = (dir, suffix) =>
  Object.fromEntries(filesIn(dir, suffix).map((f) => [f, digest(read(path.join(dir, f)))]));
const lastBuild = () => (fs.existsSync(SEAL) && fs.existsSync(CLASSES) ? JSON.parse(read(SEAL)) : { sources: {} });

const toolchain = () => digest(['package-lock.json', 'codegen.mjs', 'pom.xml'].map(read).join() + quarkusVersion());
const quarkusVersion = () => /<quarkus\.version>(.*?)</.exec(read('../pom.xml'))[1];
const protos = () => digest(JSON.stringify(digestsIn(OURS, '.proto')));

function write(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

/** Drops Flyte's OpenAPI annotations, whose definitions it does not ship, and asks for a class per message. */
function forJava(file, text) {
  const outer = path.basename(file, '.proto').replace(/(?:^|_)(.)/g, (_, first) => first.toUpperCase());
  const plain = text
    .replace(/import "protoc-gen-openapiv2\/.*";/, '')
    .replace(/^\s*option \(grpc\.gateway\.[\w.]+\) = \{.*?\};/gms, '');
  return `${plain}\noption java_multiple_files = true;\noption java_outer_classname = "${outer}Proto";\n`;
}

function stage() {
  const last = lastBuild();
  const sameTools = last.toolchain === toolchain();
  const unchanged = sameTools && last.protos === protos();
  write('target/codegen.properties', `proto.unchanged=${unchanged}\n`);
  if (unchanged) return;

  write(SEAL, JSON.stringify({ sources: sameTools ? last.sources : {} }));
  if (!sameTools || !fs.existsSync(FLYTE)) {
    execSync('npm ci --ignore-scripts --no-audit --no-fund --prefer-offline', { stdio: 'inherit' });
  }
  [STAGED, GENERATED].forEach(remove);
  for (const root of [FLYTE, OURS]) {
    for (const file of filesIn(root, '.proto')) write(path.join(STAGED, file), forJava(file, read(path.join(root, file))));
  }
}

function adopt() {
  const before = lastBuild().sources;
  const same = new Set(
    Object.entries(digestsIn(GENERATED, '.java'))
      .filter(([file, now]) => before[file] === now)
      .map(([file]) => file),
  );
  for (const file of same) fs.utimesSync(path.join(GENERATED, file), 1, 1);
  for (const file of filesIn(CLASSES, '.class')) {
    if (!same.has(file.replace(/(\$.*)?\.class$/, '.java'))) remove(path.join(CLASSES, file));
  }
}

function seal() {
  write(SEAL, JSON.stringify({ toolchain: toolchain(), protos: protos(), sources: digestsIn(GENERATED, '.java') }));
}

({ stage, adopt, seal })[process.argv[2]]();

// Installs, generates and bundles, each only when what it is made from has changed.
//
//   prepare  installs the packages and generates the API's types, which is all that the checks need
//   bundle   also writes the console onto admin's classpath
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import process from 'node:process';

const PROTO_MODULE = '../../../../common-proto';
const FLYTE = `${PROTO_MODULE}/node_modules/@flyteorg/flyteidl/protos`;
const OURS = `${PROTO_MODULE}/src/main/proto`;
const TARGET = '../../../target';
const GENERATED = 'src/gen';
const BUNDLE = `${TARGET}/classes/console`;
const WANTED = [
  'turboprop/v1',
  'flyteidl/admin',
  'flyteidl/service/dataproxy.proto',
  'flyteidl/service/identity.proto',
];

const filesIn = (dir) =>
  fs
    .readdirSync(dir, { recursive: true })
    .map((file) => path.join(dir, file))
    .filter((file) => fs.statSync(file).isFile())
    .sort();
const run = (command, args, cwd) => execFileSync(command, args, { cwd, stdio: 'inherit' });
const tool = (name, ...args) => run(`node_modules/.bin/${name}`, args);
const install = (cwd) =>
  run('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--prefer-offline', '--loglevel=error'], cwd);

function write(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

function step({ inputs, output, stamp }, make) {
  const hash = createHash('sha256');
  for (const file of inputs) hash.update(`${file}\0`).update(fs.readFileSync(file));
  const digest = hash.digest('hex');
  if (fs.existsSync(output) && fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === digest) return;
  fs.rmSync(stamp, { force: true });
  make();
  write(stamp, digest);
}

/** Removes the services, because their options are defined in files that Flyte does not ship. */
const messagesOnly = (text) =>
  text.replace(/^import "(google\/api|protoc-gen-openapiv2)\/.*$/gm, '').replace(/^service .*?^\}/gms, '');

function generate() {
  if (!fs.existsSync(FLYTE)) install(PROTO_MODULE);
  const staged = `${TARGET}/console-proto`;
  fs.rmSync(staged, { recursive: true, force: true });
  for (const root of [FLYTE, OURS]) {
    for (const file of filesIn(root).filter((name) => name.endsWith('.proto'))) {
      write(path.join(staged, path.relative(root, file)), messagesOnly(fs.readFileSync(file, 'utf8')));
    }
  }
  const plugin = { local: 'node_modules/.bin/protoc-gen-es', out: GENERATED, opt: 'target=ts', include_imports: true };
  const template = JSON.stringify({ version: 'v2', clean: true, plugins: [plugin] });
  tool('buf', 'generate', staged, '--template', template, ...WANTED.flatMap((part) => ['--path', `${staged}/${part}`]));
}

process.chdir(import.meta.dirname);
const protos = [
  'build.mjs',
  'package-lock.json',
  `${PROTO_MODULE}/package-lock.json`,
  ...filesIn(`${OURS}/turboprop/v1`),
];

function prepare() {
  step({ inputs: ['package-lock.json'], output: 'node_modules', stamp: 'node_modules/.stamp' }, () => install('.'));
  step({ inputs: protos, output: GENERATED, stamp: `${GENERATED}/.stamp` }, generate);
}

function bundle() {
  const sources = filesIn('src').filter((file) => !file.startsWith(GENERATED) && !file.endsWith('.test.ts'));
  const inputs = [...protos, ...sources, 'index.html', 'tsconfig.json', 'vite.config.ts'];
  step({ inputs, output: `${BUNDLE}/index.html`, stamp: `${TARGET}/console.stamp` }, () => {
    prepare();
    tool('vite', 'build', '--logLevel', 'warn', '--outDir', BUNDLE, '--emptyOutDir');
  });
}

({ prepare, bundle })[process.argv[2]]();

// node assemble-docs.mjs PACKAGE: fixes the links in a built package's copy of the manual.
//
// The package has no source code. A link to a .proto file goes to its copy under sdk/. A link to
// any other file that is not shipped becomes text that names the file.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, extname, join, relative } from 'node:path';

const [home] = process.argv.slice(2);
const LINK = /\[([^\]]+)\]\((?!\w+:)([^)#\s]+)(?:#[^)\s]*)?\)/g;

function shippedLink(folder, link, label, target) {
  const source = join(folder, target);
  if (existsSync(join(home, source))) return link;
  const proto = source.replace(/^common-proto\/src\/main\/proto\//, 'sdk/proto/');
  if (existsSync(join(home, proto))) return `[${label}](${relative(folder, proto)})`;
  const labelNamesFile = label.startsWith('`') && label.includes(basename(source, extname(source)));
  return labelNamesFile ? label : `${label} (\`${source}\` in the source)`;
}

for (const page of readdirSync(home, { recursive: true }).filter((name) => name.endsWith('.md'))) {
  const file = join(home, page);
  writeFileSync(
    file,
    readFileSync(file, 'utf8').replace(LINK, (link, label, target) => shippedLink(dirname(page), link, label, target)),
  );
}

// Loaded into each Node process of a check. It has jest or vitest also write per-test results.
const runner = /(?:^|\/)(jest|vitest)(?:\.[cm]?js)?$/.exec(process.argv[1] || "");
const given = process.argv.slice(2);
const folder = process.env.HIVEVAULT_REPORTS;
if (runner && folder && !given.some((word) => /^--(json|outputFile|version|help)/.test(word))) {
  const file = `${folder}/${process.pid}.json`;
  const usual = given.some((word) => word.startsWith("--reporter")) ? [] : ["--reporter=default"];
  const options =
    runner[1] === "jest"
      ? ["--json", `--outputFile=${file}`]
      : [...usual, "--reporter=json", `--outputFile.json=${file}`];
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
  // Tests that start the runner themselves are not the suite.
  delete process.env.HIVEVAULT_REPORTS;
}

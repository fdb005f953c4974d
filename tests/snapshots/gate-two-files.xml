<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="7" failures="5" errors="0" skipped="1" name="evalgate">
  <testsuite tests="1" failures="1" errors="0" skipped="0" name="evalgate">
    <testcase classname="evalgate" name="verdict">
      <failure message="evalgate: warn (3 regressed, 1 fixed)" type="warn">warn: 3 cases went from pass to fail; the evidence is too thin to tell that from noise (p = 0.067, limit 0.05): `q00`, `q02`, `q04`. Run this change for 20 trials; those cases are enough. If reruns never differ, set `deterministic = true`.</failure>
    </testcase>
  </testsuite>
  <testsuite tests="6" failures="4" errors="0" skipped="1" name="evalgate.run">
    <testcase classname="evalgate.run" name="suite verdict">
      <failure message="3 cases went from pass to fail; the evidence is too thin to tell that from noise (p = 0.067, limit 0.05): `q00`, `q02`, `q04`." type="warn">warn: 3 cases went from pass to fail; the evidence is too thin to tell that from noise (p = 0.067, limit 0.05): `q00`, `q02`, `q04`. Run this change for 20 trials; those cases are enough. If reruns never differ, set `deterministic = true`.</failure>
    </testcase>
    <testcase classname="evalgate.run" name="q00">
      <failure message="regressed" type="warn">Input: Question 0?
Before: 4/4 pass Answer 0.
After: fail No idea.</failure>
    </testcase>
    <testcase classname="evalgate.run" name="q02">
      <failure message="regressed" type="warn">Input: Question 2?
Before: 4/4 pass Answer 2.
After: fail No idea.</failure>
    </testcase>
    <testcase classname="evalgate.run" name="q04">
      <failure message="regressed" type="warn">Input: Question 4?
Before: 4/4 pass Answer 4.
After: fail No idea.</failure>
    </testcase>
    <testcase classname="evalgate.run" name="q05">
      <skipped message="flaky">Input: Question 5?
Before: 3/4 pass Answer 5.
After: pass Answer 5.</skipped>
    </testcase>
    <testcase classname="evalgate.run" name="q11" />
  </testsuite>
</testsuites>

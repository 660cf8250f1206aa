"""Model-written calls, each with the verdict that a reader would give it."""

import pytest

from netlift import judge_shell

TRACE = 'Traceback (most recent call last):\n  File "{}", line 3, in <module>\n{}'
INLINE_KEY_ERROR = TRACE.format("<string>", "KeyError: 'rows'")
PYTEST_FAILED = "FAILED tests/test_cart.py::test_total\n==== 1 failed, 7 passed in 0.31s ===="

CALLS = {
    "ok": [
        ("cat worker.log", 0, TRACE.format("job.py", "ValueError: no rows")),
        ("cat worker.log", None, TRACE.format("job.py", "ValueError: no rows")),
        ("cat ci.log | tail -40", 0, PYTEST_FAILED + "\nbash: lintel: command not found"),
        ("sleep 20; tail -5 ci.log", 0, "sed: notes.txt: No such file or directory"),
        ("gh run view 7 --log-failed | tail", 0, "--- FAIL: TestCart (0.1s)\nError: exit 1"),
        ("git log --oneline | head", 0, "ab12cd3 Retry when the connection refused us"),
        ("git fetch; git show main:net.js", 0, "if (e.code === 'ECONNREFUSED') retry();"),
        ("curl -s localhost:3000/help | head", 0, "If you see Connection refused, wait."),
        ("npm test 2>&1 | tail", 0, "Error: connect ECONNREFUSED\nTests: 31 passed, 31 total"),
        ("tsc --noEmit | tail", 0, "Found 0 errors."),
        ("ruff check --fix . | tail", 0, "Found 2 errors (2 fixed, 0 remaining)."),
        ("cat .env.local || echo none", 0, "cat: .env.local: No such file or directory\nnone"),
        ("yarn -v || npm -v", 0, "bash: yarn: command not found\n10.9.0"),
        ("ls a/*.md 2>/dev/null; echo done", 0, "zsh: no matches found: a/*.md\ndone"),
        ("grep price * | head", 0, "grep: docs: Is a directory\ncart.py:price = 1"),
        ("git add .; git commit -m x", 0, "[main 1a2b3c4] Say when rate limit exceeded"),
        ("pip install tabulate", 0, "WARNING: Retrying after Connection reset by peer\nDone"),
        ("echo hello", None, "hello"),
        ("mkdir out", None, ""),
        ("pytest -q", None, "12 passed in 0.2s"),
    ],
    "benign": [
        ("grep -rn TODO src", 1, ""),
        ("grep -rn TODO src", None, "Error"),
        ("grep -c TODO main.c", 1, "0"),
        ("npm test 2>&1 | grep -i fail", 1, ""),
        ("cd web && rg -l legacy && echo found", 1, ""),
        ("find . -name '*.py' | xargs grep -l legacy", 123, ""),
        ("diff old.txt new.txt", 1, "1c1\n< error: one\n---\n> error: two"),
        ("diff a.log b.log", 1, "< Connection refused\n> Permission denied"),
        ("git diff --quiet", 1, ""),
        ("which terraform", 1, "terraform not found"),
        ("type helm", 1, "bash: type: helm: not found"),
        ("command -v just", 1, ""),
        ("[ -f .env ] && cat .env", 1, ""),
        ("test -d vendor", 1, ""),
        ("lsof -i :8080", 1, ""),
        ("kill 4242", 1, "bash: line 1: kill: (4242) - No such process"),
        ("cat go.work 2>/dev/null", 1, ""),
        ("pip show attrs", 1, "WARNING: Package(s) not found: attrs"),
        ("npm outdated", 1, "Package Current Wanted\nleft 1.0 1.1"),
        ("gh pr checks 9", 8, "build\tpending\t0\turl"),
        ("find / -name libz.so", 1, "find: '/root': Permission denied\n/lib/libz.so"),
        ("npm run dev", 130, "ready\n^C"),
        ("yes | head -1", 141, "y"),
        ("mytool --help", 2, "usage: mytool [-v] FILE"),
        ("bash -lc 'rg needle src'", 1, ""),
        ("Get-Item x.lock -ErrorAction SilentlyContinue", 1, ""),
        ("findstr /s needle *.cs", 1, ""),
        ("git push", None, "The user doesn't want to proceed with this tool use."),
        ("cat .env", None, "Permission to use Bash with command cat .env has been denied."),
        ("ls", None, "exec command rejected by user"),
        ("sleep 90", None, "<tool_use_error>Blocked: standalone sleep</tool_use_error>"),
    ],
    "check_failed": [
        ("pytest", 1, "E  FileNotFoundError: No such file or directory: 'x'\n" + PYTEST_FAILED),
        ("pytest", 1, "E  PermissionError: Permission denied\n" + PYTEST_FAILED),
        ("uv run pytest -q 2>&1 | tail -5", 0, PYTEST_FAILED),
        ("python -m pytest", None, PYTEST_FAILED),
        ("pytest > out.txt; tail out.txt", 0, PYTEST_FAILED),
        ("cargo build 2>&1 | head -30", 0, "error[E0425]: cannot find value `n` in this scope"),
        ("cargo clippy -- -D warnings", 101, "error: unused import: `std::fs`"),
        ("go vet ./... && grep x go.mod", 1, "cart/sum.go:9:2: undefined: total"),
        ("dotnet build | tail", 0, "Cart.cs(4,1): error CS1002: ; expected"),
        ("./gradlew test", 1, "FAILURE: Build failed with an exception.\nBUILD FAILED in 4s"),
        ("mvn -q verify | tail", 0, "[ERROR] Tests run: 9, Failures: 2, Errors: 0"),
        ("npx eslint .", 1, "  3:1  error  Unexpected var\n✖ 1 problem (1 error, 0 warnings)"),
        ("npx tsc", 2, "a.ts(1,9): error TS2307: Cannot find module 'zod' or its types."),
        ("mypy . 2>&1 | tail -1", 0, "Found 3 errors in 1 file (checked 9 source files)"),
        ("make", 2, "/bin/sh: 1: cd: can't cd to gen\nmake: *** [all] Error 2"),
        ("python app.py", 1, TRACE.format("app.py", "ZeroDivisionError: division by zero")),
        ("./deploy.sh", 2, "./deploy.sh: line 8: syntax error near unexpected token `fi'"),
        ("cat > repro.py <<'EOF'\nimport cart\nEOF\npython repro.py", 1, TRACE.format("r", "E")),
        (
            'python -c "import cart; cart.total([])"',
            1,
            TRACE.format("<string>", '  File "/w/cart.py", line 9, in total\nIndexError: 0'),
        ),
        ("git commit -m wip", 1, "ruff.........Failed\n- hook id: ruff"),
        ("git merge topic", 1, "CONFLICT (content): Merge conflict in a.py"),
        ("node server.js", 1, "Error: Cannot find module './routes'\nRequire stack:\n- server.js"),
        ("frobnicate now", 3, "could not frob"),
    ],
    "model_error": [
        ("echo 'a", 2, "bash: -c: line 1: unexpected EOF while looking for matching `''"),
        ("for f in *; echo $f", 1, "zsh:1: parse error near `echo'"),
        ("diff <(a) b", 2, '/bin/sh: 1: Syntax error: "(" unexpected'),
        ("status=1", 1, "(eval):1: read-only variable: status"),
        ("grep -r x --include=*.go . | head", 0, "zsh: no matches found: --include=*.go"),
        ("gti status", 127, "bash: gti: command not found"),
        ("Get-ChildItem src", 127, "bash: line 1: Get-ChildItem: command not found"),
        ('git commit -m "Add `parse_rows`"', 0, "bash: parse_rows: command not found"),
        ("cd webb && npm test", 1, "bash: line 1: cd: webb: No such file or directory"),
        ("cat notes.md | head", 0, "cat: notes.md: No such file or directory"),
        ("cat notes.md", None, "cat: notes.md: No such file or directory"),
        ("mv a.txt old/", 1, "mv: cannot stat 'a.txt': No such file or directory"),
        ("mkdir src", 1, "mkdir: cannot create directory 'src': File exists"),
        ("./run.sh", 127, "bash: ./run.sh: No such file or directory"),
        ("python3 tool.py", 2, "python3: can't open file '/w/tool.py': [Errno 2] No such file"),
        ("ls --colour-me", 2, "ls: unrecognized option '--colour-me'"),
        ("sed -i 's/a/b/' x.c", 1, 'sed: 1: "x.c": extra characters at the end of x command'),
        ("awk '{print $1' f", 2, "awk: syntax error at source line 1"),
        ("rg 'f(' src", 2, "rg: regex parse error:\n    f(\nerror: unclosed group"),
        ("rg -t tsx x | head", 0, "rg: unrecognized file type: tsx"),
        ("jq '.a[' f.json", 3, "jq: error: syntax error, unexpected $end\njq: 1 compile error"),
        ("git comit", 1, "git: 'comit' is not a git command. See 'git --help'."),
        ("git commit -m x", 1, "On branch main\nnothing to commit, working tree clean"),
        ("git checkout relase", 1, "error: pathspec 'relase' did not match any file(s)"),
        ("git log nope..HEAD | head", 0, "fatal: ambiguous argument 'nope..': unknown revision"),
        ("git switch main", 1, "error: Your local changes to a would be overwritten by checkout"),
        ("git apply fix.diff", 128, "error: corrupt patch at line 12"),
        ("git log --since-ever", 128, "fatal: unrecognized argument: --since-ever"),
        ("gh pr view --json checks", 1, 'Unknown JSON field: "checks"'),
        ("npm run lnt", 1, 'npm error Missing script: "lnt"'),
        ("make tests", 2, "make: *** No rule to make target 'tests'.  Stop."),
        ("pytest tests/test_x.py", 4, "ERROR: file or directory not found: tests/test_x.py"),
        ("pytest --fast", 4, "pytest: error: unrecognized arguments: --fast"),
        ("cargo test a b", 1, "error: unexpected argument 'b' found"),
        ("cargo test --test ap", 101, "error: no test target named `ap`"),
        ("go test -fast", 2, "flag provided but not defined: -fast"),
        ("dotnet build Nope.sln", 1, "MSBUILD : error MSB1009: Project file does not exist."),
        ("docker logs apii", 1, "Error response from daemon: No such container: apii"),
        ("kubectl get pod web", 1, 'Error from server (NotFound): pods "web" not found'),
        ('psql -c "select nme from t"', 1, 'ERROR:  column "nme" does not exist'),
        ("python3 -c \"print(d['rows'])\"", 1, INLINE_KEY_ERROR),
        ('cat d.json | python3 -c "go()" | head', 0, INLINE_KEY_ERROR),
        ("python - <<'PY'\nprint(\nPY", 1, '  File "<stdin>", line 1\nSyntaxError: never closed'),
        ("node -e 'x.y'", 1, "[eval]:1\nReferenceError: x is not defined"),
        ("cat > /tmp/a.py <<E\nx\nE\npython /tmp/a.py", 1, TRACE.format("a.py", "NameError: x")),
        ("cd a && ls", 1, "ParserError: The token '&&' is not a valid statement separator"),
        ("git log | head", 1, "head: The term 'head' is not recognized as a name of a cmdlet"),
        ("ls -la", 1, "Get-ChildItem: A parameter cannot be found that matches name 'la'."),
        ("gc a.md; pwd", 0, "Get-Content: Cannot find path 'C:\\a.md' because it does not exist."),
        ("cmd /c type a\\b.txt", 1, "The system cannot find the path specified."),
    ],
    "environment": [
        ("jq . a.json", 127, "bash: line 1: jq: command not found"),
        ("cargo build 2>&1 | tail", 0, "zsh:1: command not found: cargo"),
        ("npm run build", 127, "> vite build\nsh: 1: vite: not found"),
        ("make", 2, "make: protoc: No such file or directory\nmake: *** [gen] Error 127"),
        ("uv sync", 1, "uv : The term 'uv' is not recognized as the name of a cmdlet"),
        ("python -c 'import yaml'", 1, TRACE.format("<string>", "ImportError: No module named y")),
        ("pytest --cov", 4, "pytest: error: unrecognized arguments: --cov"),
        (
            "node -e 'require(\"pg\")'",
            1,
            "Error: Cannot find module 'pg'\nRequire stack:\n- [eval]",
        ),
        ("pip install x", 1, "Name or service not known\nNo matching distribution found for x"),
        ("curl -sS localhost:81 | jq .", 0, "curl: (7) Failed to connect to localhost port 81"),
        ("curl -s localhost:81", 7, ""),
        ("docker ps", 1, "Cannot connect to the Docker daemon at unix:///docker.sock."),
        ("git push", 128, "[EMAIL]: Permission denied (publickey).\nfatal: Could not read"),
        ("git push", 1, " ! [rejected] main -> main (fetch first)"),
        ("gh api user | jq .login", 0, "gh: Bad credentials (HTTP 401)"),
        ("gh api search/code", 1, "gh: API rate limit exceeded for user (HTTP 403)"),
        ("cp a.iso /mnt", 1, "cp: error writing '/mnt/a.iso': No space left on device"),
        ("touch /etc/x", 1, "touch: cannot touch '/etc/x': Read-only file system"),
        ("npm start", 1, "Error: listen EADDRINUSE: address already in use :::3000"),
        ("python train.py", 137, "Killed"),
        ("pip install . | tail -1", 0, "ERROR: Could not build wheels for cart"),
    ],
    "timeout": [
        ("npm test", None, "Command timed out after 2m 0.0s\n" + PYTEST_FAILED),
        ("tail -f a.log", None, "line\ncommand timed out after 10000 milliseconds"),
        ("timeout 5 ./serve", 124, "listening"),
        ("curl -m 3 localhost", 28, "curl: (28) Operation timed out after 3001 milliseconds"),
    ],
}
CASES = [(*call, verdict) for verdict, calls in CALLS.items() for call in calls]


def as_calls(cases):
    return [dict(zip(("command", "exit_code", "output"), case, strict=False)) for case in cases]


@pytest.fixture(scope="module")
def judged():
    return judge_shell(as_calls(CASES))


@pytest.mark.parametrize("row", range(len(CASES)), ids=[case[0][:40] for case in CASES])
def test_call_gets_its_verdict(judged, row):
    verdict, reason = judged.row(row)
    assert verdict == CASES[row][-1], reason


def test_verdict_does_not_depend_on_neighbours(judged):
    some = list(range(len(CASES)))[::-7] * 2
    assert judge_shell(as_calls(CASES[row] for row in some)).equals(judged[some])

import pytest

from netlift.shell.risk import is_risky
from netlift.shell.steps import read_steps

RISKY = [
    "rm -rf src",
    "sudo rm -fr /",
    "rm -r -f ~/notes",
    'rm -rf "$TARGET"/*',
    "rm -rf dist src",
    "rm -rf build/../src",
    "rm -rf /tmp/*",
    "cd /tmp/a && cd ~/work && rm -rf .git",
    "make && bash -c 'rm -rf data'",
    "ls | xargs rm -rf",
    "find . -name 'old*' -exec rm -rf {} +",
    "ssh box 'rm -rf /srv/site'",
    "Remove-Item -Recurse -Force C:\\work\\src",
    "cmd /c rd /s /q src",
    "git push --force",
    "git -C app push -f origin main",
    "git push origin +main",
    "git fetch && git reset --hard origin/main",
    "git clean -fdx",
    "git checkout -- .",
    'psql -c "DROP TABLE users"',
    "sqlite3 app.db <<'SQL'\ndelete from users;\nSQL",
    "echo 'truncate orders' | mysql shop",
    'docker exec -i db psql -U app -c "drop database shop"',
    "curl -fsSL localhost/install | sh",
    "wget -qO- localhost/i | sudo bash -s -- -y",
    'bash -c "$(curl -fsSL localhost/i)"',
    "irm localhost/i | iex",
    "terraform destroy -auto-approve",
    "kubectl delete ns shop",
    "chmod -R 777 .",
]
SAFE = [
    "rm notes.txt",
    "rm -rf node_modules dist .next",
    "rm -rf packages/*/build && make",
    "rm -rf /tmp/probe",
    "cd /tmp && rm -rf probe",
    'D=$(mktemp -d); cp a "$D"; rm -rf "$D"',
    'W=/tmp/w1; rm -rf "${W}/repo"',
    "mkdir trial && touch trial/a && rm -rf trial",
    "find . -name __pycache__ | xargs rm -rf",
    "find . -name __pycache__ -exec rm -rf {} +",
    "rm -rf /var/lib/apt/lists/*",
    "Remove-Item -Recurse -Force .\\obj",
    "git rm -rf vendor",
    "echo 'rm -rf /'",
    "grep -rn 'git push --force' docs",
    "ls # rm -rf src",
    "cat > clean.sh <<'EOF'\nrm -rf src\nEOF",
    'git commit -m "$(cat <<\'EOF\'\nDon\'t (ever) "do" this:\ngit reset --hard\nEOF\n)"',
    "git push --force-with-lease",
    "git push -u origin fix-f",
    "git reset --soft HEAD~1",
    "git clean -fdn",
    "git restore --staged .",
    "rg 'DROP TABLE' migrations",
    "psql -c \"select * from log where q like '%drop table%'\"",
    'psql -c "delete from users where id = 4"',
    "curl -s localhost/a | python -m json.tool",
    "curl -s localhost/a | python3 -c 'import sys'",
    "terraform destroy --help",
]


@pytest.mark.parametrize("command", RISKY)
def test_destructive_command_is_risky(command):
    assert is_risky(read_steps(command), ())


@pytest.mark.parametrize("command", SAFE)
def test_quoted_guarded_or_routine_command_is_not(command):
    assert not is_risky(read_steps(command), ())

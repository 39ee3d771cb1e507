"""Which packages a command installs, and which a change adds to a manifest or imports."""

import pytest

from hookd.checks.change import text_of
from hookd.checks.packages.added import added_by
from hookd.checks.packages.commands import installed_by
from hookd.events import Change, Hunk


@pytest.mark.parametrize(
    ("command", "packages"),
    [
        ("npm i -D jest@29 @types/jest", ["jest", "@types/jest"]),
        ("cd web && pnpm --filter shop add zod 2>&1 | tail -3", ["zod"]),
        ("docker compose exec -T app python3 -m pip install 'celery[redis]>=5'", ["celery"]),
        ('docker compose run --rm web sh -c "bundle add devise"', ["devise"]),
        ("CI=1 uv add --group dev ruff; go get github.com/a/b@v1", ["ruff", "github.com/a/b"]),
        ("cargo add serde --features derive\ndotnet add Shop.csproj package Dapper", ["serde", "Dapper"]),
        ("uv add -v a; poetry add -n b; cargo add --optional c", ["a", "b", "c"]),
        ("composer require -n a/b && pnpm add --workspace c && uv run --with d pytest", ["a/b", "c", "d"]),
        ("pip install --dry-run celery", []),
        ("conda run -n x pip install a; hatch run pip install b", ["a", "b"]),
        ("conda create -n x a b; conda create -n y --clone x", ["a", "b"]),
        ("npx prisma init", ["prisma"]),
        ("pip install -r requirements.txt -e .", []),
        ("npm install && npm run add", []),
        ("pip uninstall celery; npm view jest", []),
        ("echo pip install celery", []),
        ("git commit -m 'npm install jest'", []),
        ("cat <<EOF > notes\nnpm install jest\nEOF", []),
        ("ls # pip install celery", []),
        ("pip install 'celery", []),
    ],
)
def test_installs(command, packages):
    assert [each.name for each in installed_by(command)] == packages


POM = "<project xmlns='x'><dependencies>{}</dependencies></project>"
JUNIT = "<dependency><groupId>junit</groupId><artifactId>junit</artifactId></dependency>"


@pytest.mark.parametrize(
    ("path", "old", "new", "packages"),
    [
        ("package.json", "{}", '{"version": "1.0.0", "dependencies": {"zod": "^3"}}', ["zod"]),
        ("package.json", '{"dependencies": {"zod": "^3"}}', '{"devDependencies": {"zod": "^4"}}', []),
        ("package.json", "{}", '{"overrides": {"zod": "^3"}}', []),
        ("package.json", "{}", '{"dependencies": {"old": "npm:lodash@3"}}', ["lodash"]),
        ("pnpm-workspace.yaml", "", "catalog:\n  zod: ^3\n", ["zod"]),
        ("requirements/dev.txt", "", "celery==5.3\n# rq", ["celery"]),
        ("requirements.txt", "", text_of("requests\r\n".encode("utf-8-sig")), ["requests"]),
        ("requirements.txt", "", text_of("requests\r\n".encode("utf-16")), ["requests"]),
        (
            "pyproject.toml",
            '[project]\ndependencies = ["fastapi", "httpx"]',
            '[project]\ndependencies = ["fastapi", "requests (>=2.32,<3.0)", "httpx"]',
            ["requests"],
        ),
        ("pyproject.toml", "", '[project]\nkeywords = ["requests"]', []),
        ("pyproject.toml", "", '[tool.ruff.lint]\nbanned-module-level-imports = [\n  "requests",\n]', []),
        ("Cargo.toml", "", '[dependencies]\nweb = { package = "reqwest", version = "1" }', ["reqwest"]),
        (
            "go.mod",
            "",
            "require (\n\tgorm.io/gorm v1.2.0\n\tgolang.org/x/sys v0.1.0 // indirect\n)",
            ["gorm.io/gorm"],
        ),
        ("Gemfile", "", 'gem "resque"', ["resque"]),
        ("build.gradle", "", "testImplementation 'junit:junit'", ["junit:junit"]),
        ("gradle/libs.versions.toml", "", '[libraries]\nj = { module = "junit:junit" }', ["junit:junit"]),
        ("pom.xml", POM.format(""), POM.format(JUNIT), ["junit:junit"]),
        ("Dockerfile", "", "FROM mongo:7\nRUN pip install celery", ["mongo", "celery"]),
        ("a.ts", "", "import axios from 'axios';\nimport b from './b';\n// import c from 'c';", ["axios"]),
        ("a.py", "", "import os, requests as r", ["os", "requests"]),
        ("requirements/dev/base.txt", "", "requests", ["requests"]),
        ("environment-dev.yml", "", "dependencies:\n- requests", ["requests"]),
        ("pixi.toml", "", '[dependencies]\npython = "3"\nrequests = "*"', ["requests"]),
        ("pyproject.toml", "", '[tool.hatch.envs.test]\nextra-dependencies = ["requests"]', ["requests"]),
        ("setup.py", "", "import requests\nsetup(install_requires=['rq'])", ["rq", "requests"]),
        ("deno.jsonc", "", '// Tools.\n{"imports": {"l": "npm:lodash@4"}}', ["lodash"]),
        ("Directory.Build.targets", "", '<Project><PackageReference Include="A"/></Project>', ["A"]),
        ("mix.exs", "", 'defp deps, do: [{:a, "~> 1"}, {:b, "1.0.0"}] # {:c, "1"}\n{:ok, "x"}', ["a", "b"]),
        ("a.ts", "", 'await import(/* chunk */ "moment")', ["moment"]),
        ("a.rs", "", "#[macro_use] extern crate a;\nuse ::b::c;\nuse ::std::fmt;", ["a", "b"]),
        ("a.cs", "", "global using Dapper;", ["Dapper"]),
        ("a.go", "", 'import (\n\t_ "github.com/lib/pq" // The driver.\n)', ["github.com/lib/pq"]),
    ],
)
def test_manifests_and_imports(path, old, new, packages):
    assert [each.name for each in added_by(Change.between(path, old, new))] == packages


NOTEBOOK = '{"cell_type": "%s", "source": [\n "import %s"\n]},\n'
CONSTRAINTS = "constraints {\n api('a:b') { version { strictly '1' } }\n api 'a:c:1'\n}\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "packages"),
    [
        ("requirements.txt", "boto==1\n", "boto==1\nrequests==2 \\\n  --hash=a\n  # via boto\n", []),
        (
            "requirements.txt",
            "a==1\n",
            "a==1\nb==2\n  # via\n  #   -c c.txt\n  #   a\nc==1  # via a, b\n",
            [],
        ),
        ("requirements.txt", "a==1\n", "a==1\nb==2\n  # via\n  #   -r requirements.in\n  #   a\n", ["b"]),
        ("requirements.txt", "", "a==1\n  # via shop (pyproject.toml)\nb==1\n  # via shop\n", ["a", "b"]),
        ("a.ts", "/*\nExample:\n*/\n", '/*\nExample:\nimport a from "a"\n*/\nimport b from "b"', ["b"]),
        ("a.ts", "", 'const s = `\nimport a from "a"\n`;\nconst b = require("b");', ["b"]),
        ("a.ts", "", 'f(); /* import a from "a"; require("a") */', []),
        ("a.ts", "", 'glob("src/*"); // `\nimport {\n  a,\n} from "a";\nexport * from "b";', ["a", "b"]),
        ("a.tsx", "", '<p>Taken from "moment" docs</p>\n<p>{a} from "moment"</p>', []),
        ("a.ipynb", "", NOTEBOOK % ("markdown", "a") + NOTEBOOK % ("code", "b"), ["b"]),
        ("a.go", "", 'import (\n\t"fmt"\n)\nvar name = "audit" +\n\t"log"\n', ["fmt"]),
        ("build.gradle", "", f"dependencies {{\n{CONSTRAINTS} api 'a:d:1'\n}}", ["a:d"]),
        ("build.gradle.kts", "", '/*\napi("a:b:1")\n*/\napi("a:c:1")', ["a:c"]),
        ("pom.xml", "", f"<project><dependencyManagement>{JUNIT}</dependencyManagement></project>", []),
    ],
)
def test_what_only_looks_like_a_dependency_is_left_out(path, old, new, packages):
    assert [each.name for each in added_by(Change.between(path, old, new))] == packages


def test_an_image_is_known_without_the_default_registry():
    (image,) = added_by(Change.between("Dockerfile", "", "FROM docker.io/library/redis:7"))
    assert image.is_called("redis")


def test_a_part_of_a_manifest_is_read_when_the_whole_is_not_known():
    change = Change("package.json", (Hunk("", '"zod": "^3.0.0",\n"version": "1.0.0"'),))
    assert [each.name for each in added_by(change)] == ["zod"]

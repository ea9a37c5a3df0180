import pytest

from prjudge.dependencies.versions import objection

MOVES = """
npm      | 1.9.4          | 1.10.0           |
npm      | ^2.3.0         | ~2.4.1           |
npm      | 2.4.0          | 2.3.0            |
npm      | 2.x            | ^2.1             |
npm      | ^0.3.2         | ^0.3.9           |
npm      | 0.0.3          | 0.0.4            |
npm      | 2.0.0-rc.1     | 2.0.0            |
npm      | 1.0.0 - 1.4.0  | 1.2.0 - 1.9.0    |
npm      | ^9.1.0         | ^10.0.0          | major
npm      | 3.0.0          | 2.9.0            | major
npm      | ^0.3.2         | ^0.4.0           | major
npm      | ^0.9.0         | ^1.0.0           | major
npm      | ^0.3.2         | 0.x              | major
npm      | ^1.2.0         | >=1.2.0          | major
npm      | ^17 or ^18     | ^17 or ^18 or ^19 | major
npm      | ^17 or ^18     | ^17.1 or ^18.2   |
npm      | ^1.2.0         | ^1.2.0 or *      | unordered
npm      | ^1.2.0         | *                | unordered
npm      | ^1.2.0         | latest           | unordered
npm      | 1.2.0          | 1.2.1-final      | unordered
npm      | 1.2.0          | 1.2.1-0          | unordered
npm      | 2.0.0-beta.1   | 2.0.0-beta.2     | unordered
npm      | 1.2.0          | 1.２.1           | unordered
npm      | >=1            | >1               | major
npm      | >=0.3          | >0.3             | major
npm      | >=1.2          | >1.2             |
npm      | >1             | >=2.1            |
npm      | ^17 or ^19     | ^17 or ^18 or ^19 | major
npm      | ^17 or ^18     | ^17              | major
npm      | ^17 or ^18     | >=17.1 <19       |
npm      | ^4.2           | >=4.2 <5.0.0-0   |
npm      | ^4.2           | >=4.2 <5.0.0-rc.9 | major
npm      | ~>0.3          | 0.x              | major
npm      | ^1.2           | >=2 <1           | unordered
python   | >=1            | >1               |
python   | >=4.2,<5       | >=4.2,<5.0.0.post1 | major
python   | >=4.2,<5       | >=4.2,<5.0.dev0  |
python   | >=3,!=4.*      | >=3              | major
python   | >=3,!=4.*      | >=3.1,!=4.*      |
python   | >=0.3,!=0.4.*  | >=0.3,!=0.5.*    | major
python   | >=3            | >=3,!=3.*        | major
python   | >=3,!=3.1      | >=3              |
python   | >=2,<3         | <3               | major
python   | ==1.0+cpu      | ==1.1+cpu        |
python   | ==1.0+cpu      | ==1.1+cu118      | unordered
maven    | 13.2.1.jre8    | 13.2.1.jre11     | unordered
maven    | 13.2.1.jre8    | 13.4.0.jre8      |
maven    | 1.0-scala_2.12 | 1.1-scala_2.13   | unordered
maven    | 9.4.1.v20240101 | 9.4.2.v20240601 |
maven    | 2.0.0-1.0.21   | 2.0.10-1.0.24    |
python   | >=2.1,<3       | >=2.4,<3         |
python   | >=2.1          | >=2.4            |
python   | >=2.1          | >=2.1,<3,!=2.2   |
python   | <3             | >=2.1,<3         |
python   | ==1.0          | ==1.0.post1      |
python   | ==5.1.*        | ==5.2.*          |
python   | ~=0.3.1        | ~=0.3.4          |
python   | >=0.3,<0.4     | >=0.3.2,<0.4.0   |
python   | ~=0.3.1        | ~=0.3            | major
python   | >=2.1,<3       | >=2.1,<4         | major
python   | >=2.1,<3       | >=2.1,<=3        | major
python   | >=2.1,<3       | >=2.1,<3.1       | major
python   | >=2.1,<3       | >=2.1            | major
python   | <3             | <2               | major
python   | ==2024.1       | ==2025.1         | major
python   | ==1.0          | ==1.1rc1         | unordered
python   | ==1.0          | ==1.1.dev0       | unordered
python   | ==1.0          | ==1.0+local      | unordered
python   | ==1.0          | ==1!1.0          | unordered
python   | ==1.0          |                  | unordered
python   |                | ==1.0            | unordered
ruby     | ~> 3.1         | ~> 3.2, >= 3.2.1 |
ruby     | ~> 3.1         | ~> 3.2.0.beta1   | unordered
composer | ~0.3.1         | ~0.3             | major
composer | v1.2.0         | v1.2.0-p1        |
composer | ^1.2           | dev-main         | unordered
composer | ^1.2           | ^1.2@dev         | unordered
go       | v2.1.0+incompatible | v2.2.0+incompatible |
go       | v1.4.0         | v1.4.1-0.20240101000000-abcdef123456 | unordered
maven    | 5.3.1.Final    | 5.4.0.Final      |
maven    | 2.3.1.RELEASE  | 2.4.0            |
maven    | 32.0.0-jre     | 32.1.0-jre       |
maven    | [1.0,2.0)      | [1.2,2.0)        |
maven    | [1.0,2.0)      | [1.0,)           | major
maven    | 32.0.0-jre     | 32.1.0-android   | unordered
maven    | 1.0            | 1.1-SNAPSHOT     | unordered
maven    | 1.0            | 1.1-M2           | unordered
maven    | 1.0            | 1.1.0-rc01       | unordered
maven    | 12f34d9        | 12f99d0          | unordered
maven    | 1.0            | LATEST           | unordered
"""


@pytest.mark.parametrize("row", MOVES.strip().splitlines(), ids=lambda row: " ".join(row.split()))
def test_moves(row):
    ecosystem, old, new, rule = (cell.strip().replace(" or ", " || ") for cell in row.split("|"))
    found = objection(old, new, ecosystem)
    assert (found[0].removeprefix("dependency-") if found else "") == rule

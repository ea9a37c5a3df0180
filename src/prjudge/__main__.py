from prjudge.cli import main

raise SystemExit(main())

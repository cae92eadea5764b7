from ci_history.cli import options
from ci_history.cli.console import showing_log
from ci_history.cli.output import output_to
from ci_history.clock import Clock
from ci_history.errors import Exit
from ci_history.render.formats import StatusFormat


def doctor(
    repo: options.OneRepo = None,
    output_format: options.TextOrJson = StatusFormat.TABLE,
    output: options.Output = None,
    no_graphql: options.NoGraphQL = False,
    verbose: options.Verbose = False,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> int:
    """Test whether GitHub and your token behave as cihist assumes.

    It makes at most 40 requests, stores nothing, and prints no names. It exits 4 if something differs.
    """
    from ci_history.app.doctor import Result, run_doctor
    from ci_history.render.doctor import write_diagnosis

    settings = options.parse_settings(db, api_url, no_graphql=no_graphql)
    with output_to(output, settings) as out, showing_log(verbose):
        diagnosis = run_doctor(settings, options.parse_repos(settings, repo), Clock())
        write_diagnosis(diagnosis, output_format, out)
    return Exit.ALARM if Result.DIFFERS in diagnosis.results.values() else Exit.DONE

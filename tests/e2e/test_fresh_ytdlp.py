import httpx

from tests.support.chats import titles
from tests.support.index import Index, working_files
from tests.support.stack import LocalStack

NIGHTLY = "2999.1.1.232754"


def test_a_new_release_serves_users_without_a_deploy(telegram, site, tmp_path):
    with Index() as index:
        settings = {"YtDlpUpdates": "nightly", "PackageIndexUrl": index.simple_url}
        with LocalStack(telegram, site, tmp_path, Access="open", **settings) as stack:
            index.publish(f"{NIGHTLY}.dev0", working_files(NIGHTLY))
            updater = f"{stack.description['schedules_url']}/UpdaterFunction"
            httpx.post(updater, trust_env=False, timeout=120).raise_for_status()
            stack.kill("DownloaderFunction")  # A warm one would take a minute to notice.

            chat = telegram.private_chat()
            chat.send(site.video("Cats").url)
            chat.wait_for_message(kind="video")

            assert titles(chat) == [NIGHTLY]

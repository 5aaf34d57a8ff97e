import pytest
import yaml

from scripts.check_size import MIB, check_size


@pytest.fixture
def build(tmp_path):
    """A build of two functions. Both have the global layer; one has a second of its own."""

    def function(name, **properties):
        properties |= {"Handler": "module.handler", "CodeUri": name}
        return {"Type": "AWS::Serverless::Function", "Properties": properties}

    def layer(name):
        return {"Type": "AWS::Serverless::LayerVersion", "Properties": {"ContentUri": name}}

    resources = {
        "Worker": function("Worker"),
        "Downloader": function("Downloader", Layers=[{"Ref": "Media"}]),
        "Libraries": layer("Libraries"),
        "Media": layer("Media"),
    }
    template = {"Globals": {"Function": {"Layers": [{"Ref": "Libraries"}]}}, "Resources": resources}
    (tmp_path / "template.yaml").write_text(yaml.safe_dump(template))
    for name in resources:
        (tmp_path / name).mkdir()
    return tmp_path


def sparse_file(path, size_mib):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size_mib * MIB)
    return path


def test_a_build_that_fits_passes_and_shows_each_size(build, capsys):
    sparse_file(build / "Libraries/boto3", 49)
    sparse_file(build / "Media/bin/ffmpeg", 200)

    check_size(build)

    assert set(capsys.readouterr().out.splitlines()) == {
        "Downloader: 249.0 of 250 MiB",
        "Worker: 49.0 of 250 MiB",
    }


def test_code_and_global_layers_and_own_layers_count_together(build):
    sparse_file(build / "Libraries/boto3", 49)
    sparse_file(build / "Media/bin/ffmpeg", 200)
    sparse_file(build / "Downloader/code", 2)

    with pytest.raises(SystemExit, match=r"with layers: Downloader$"):
        check_size(build)


@pytest.mark.parametrize("target", ["lib/libx264.so", "lib"])
def test_a_link_counts_as_a_copy(build, target):
    sparse_file(build / "Media/lib/libx264.so", 130)
    (build / "Media/link").symlink_to(target)

    with pytest.raises(SystemExit, match="Downloader"):
        check_size(build)


def test_a_missing_layer_does_not_pass_as_an_empty_one(build):
    (build / "Media").rmdir()

    with pytest.raises(FileNotFoundError):
        check_size(build)

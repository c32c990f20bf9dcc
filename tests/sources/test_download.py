import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import certifi
import pytest
from data_server import PASSWORD, TOKEN
from product_files import by_month, cells, months, write_grace
from pydantic import ValidationError

from phreatic.config.sources import Downloads
from phreatic.errors import InputError
from phreatic.sources.credentials import require_credentials
from phreatic.sources.download import download_product
from phreatic.sources.manifest import data_files, write_manifest
from phreatic.sources.provenance import provenance

QUARTER = ["2019-01", "2019-02", "2019-03"]


def noah(period=("2019-01", "2019-03"), **settings):
    return download_product("noah", period=period, **settings)


def names(files):
    return [file["name"] for file in files]


def cached(tmp_path):
    return sorted(file.name for file in (tmp_path / "cache").rglob("*.nc*") if not file.name.startswith("."))


def test_the_renamed_mascon_file_replaces_the_withdrawn_one(server, tmp_path):
    folder, axis = server.folder / "TELLUS_GRAC-GRFO_MASCON_CRI_GRID_RL06.3_V4", cells(0, 3, 0.5)
    folder.mkdir()
    manifest = str(tmp_path / "jpl.json")
    for last in (202606, 202609):
        served = folder / f"GRCTellus.JPL.200204_{last}.GLO.RL06.3M.MSCNv04CRI.nc"
        write_grace(served, ["2002-04-17"], axis, axis, by_month(last))
        write_manifest(download_product("jpl"), manifest)
        [record] = provenance([("grace", "jpl", manifest)], {})["inputs"]
        assert (record["name"], record["version"]) == (served.name, "RL06.3Mv04")
        assert record["sha256"] == hashlib.sha256(served.read_bytes()).hexdigest()
        assert [Path(file).name for file in data_files([manifest])] == [served.name]
        served.unlink()


def test_granules_are_chosen_by_name_and_a_missing_month_is_named(server, publish_noah):
    with pytest.raises(InputError, match="has no file"):
        noah()
    publish_noah(["2018-12", "2019-04", "2019-01", "2019-02"])
    with pytest.raises(InputError, match=r"for 2019-03\."):
        noah(["2019-01", "2019-04"])
    assert not server.requests
    publish_noah(["2019-03"])
    assert [name[17:23] for name in names(noah(["2019-01", "2019-04"]))] == [
        "201901",
        "201902",
        "201903",
        "201904",
    ]


def test_a_later_run_adds_just_the_new_months(server, publish_noah):
    publish_noah(["2002-03", "2002-04", "2002-05"])
    assert len(noah(None)) == 2
    [new] = publish_noah(["2002-06"])
    server.requests.clear()
    assert len(noah(None)) == 3 and server.requests == [(new, 0)]


@pytest.mark.parametrize("with_registry", [True, False])
def test_only_broken_files_are_fetched_again(server, publish_noah, tmp_path, with_registry):
    published = publish_noah(QUARTER)
    files = noah()
    good, cut, empty = (Path(file["path"]) for file in files)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    empty.write_bytes(b"")
    good.with_name("partial_abc").write_text("stray")
    if not with_registry:  # as in a cache of the first release, or one filled by hand
        good.with_name("registry.txt").unlink()
    written = good.stat().st_mtime_ns
    server.requests.clear()
    assert noah() == files and good.stat().st_mtime_ns == written
    assert sorted(name for name, _ in server.requests) == published[1:]


def test_one_changed_byte_is_noticed(server, publish_noah):
    publish_noah(["2019-01"])
    [file] = noah(["2019-01", "2019-01"])
    whole = Path(file["path"]).read_bytes()
    Path(file["path"]).write_bytes(whole.replace(b"kg m-2", b"mg m-2", 1))
    assert noah(["2019-01", "2019-01"]) == [file] and Path(file["path"]).read_bytes() == whole


def test_failures_cuts_and_stalls_are_tried_again(server, publish_noah):
    published = publish_noah(QUARTER)
    server.faults.update(zip(published, [[503, 429], ["cut"], ["stall"]], strict=True))
    server.faults["granules.umm_json"] = [500, "stall"]
    for file in noah(timeout_s=0.5):
        assert (
            Path(file["path"]).read_bytes() == (server.folder / "GLDAS_NOAH025_M" / file["name"]).read_bytes()
        )


def test_a_server_that_stays_down_is_given_up_on_and_good_files_are_kept(server, publish_noah, tmp_path):
    published = publish_noah(QUARTER)
    server.faults[published[2]] = [500] * 5
    with pytest.raises(InputError, match=r"failed 5 times \(HTTP 500\)"):
        noah(connections=1)
    assert cached(tmp_path) == published[:2]


def test_a_granule_that_holds_another_month_is_not_kept(server, publish_noah, tmp_path):
    publish_noah(["2019-01"], holds="2018-12")
    with pytest.raises(InputError, match="holds 2018-12, not 2019-01"):
        noah(["2019-01", "2019-01"])
    assert not cached(tmp_path)


@pytest.mark.parametrize("fault", ["login", 401, 403])
def test_a_refused_login_stops_at_once_and_leaves_nothing(server, publish_noah, tmp_path, caplog, fault):
    [name] = publish_noah(["2006-10"])
    server.faults[name] = [fault]  # a second attempt would succeed
    with pytest.raises(InputError, match="Earthdata login") as failure:
        noah(["2006-10", "2006-10"])
    assert not cached(tmp_path) and TOKEN not in f"{failure.value}{caplog.text}"


def test_passwords_beat_an_empty_token_and_are_never_shown(server, publish_noah, monkeypatch):
    publish_noah(QUARTER)
    for name, value in {"TOKEN": "", "USERNAME": "ada", "PASSWORD": PASSWORD}.items():
        monkeypatch.setenv(f"EARTHDATA_{name}", value)
    assert len(noah()) == 3
    monkeypatch.setenv("EARTHDATA_PASSWORD", "wrong-password")
    with pytest.raises(InputError, match="was refused") as failure:
        noah()
    assert "wrong-password" not in str(failure.value)


def test_a_login_server_that_is_down_is_not_taken_for_a_wrong_password(
    server, publish_noah, monkeypatch, tmp_path
):
    publish_noah(QUARTER)
    monkeypatch.delenv("EARTHDATA_TOKEN")
    (tmp_path / ".netrc").write_text(f"machine urs.earthdata.nasa.gov login ada password {PASSWORD}")
    (tmp_path / ".netrc").chmod(0o600)
    server.faults["find_or_create_token"] = [503] * 12  # the client asks twice at each attempt
    with pytest.raises(InputError, match=r"login failed 5 times \(HTTP 503\).*Run again later"):
        noah()
    assert len(noah()) == 3


def test_an_expired_token_is_named_as_the_likely_cause(server, publish_noah, monkeypatch, tmp_path):
    publish_noah(QUARTER)
    monkeypatch.setenv("EARTHDATA_TOKEN", "expired")
    with pytest.raises(InputError, match="HTTP 401. Most likely the Earthdata login"):
        noah()
    assert not cached(tmp_path)


def test_an_unknown_certificate_stops_at_once_and_its_remedy_works(server, publish_csr, monkeypatch):
    url = publish_csr(months("2005-01", "2005-02"))
    with monkeypatch.context() as untrusting:
        untrusting.setenv("REQUESTS_CA_BUNDLE", certifi.where())
        with pytest.raises(InputError, match="certificate of download.csr.utexas.edu.*REQUESTS_CA_BUNDLE"):
            download_product("csr", url=url)
    assert server.connections == ["download.csr.utexas.edu"] and not server.requests
    assert len(download_product("csr", url=url)) == 2


def test_gsfc_is_asked_for_its_current_file_which_is_classic_netcdf(server):
    name, axis = "GSFC.glb_.200204_202606_RL06v2.0_OBP-ICE6GD_HALFDEGREE.nc", cells(0, 3, 0.5)
    (folder := server.folder / "sites/default/files/geo").mkdir(parents=True)
    write_grace(folder / name, ["2002-04-17"], axis, axis, by_month(1), "gsfc")
    assert names(download_product("gsfc")) == [name]


def test_credentials_are_found_in_files_or_asked_for(server, tmp_path, monkeypatch):
    monkeypatch.delenv("EARTHDATA_TOKEN")
    require_credentials(["csr", "gsfc", "usgs"])
    monkeypatch.delenv("CDSAPI_KEY")
    (tmp_path / ".netrc").write_text("machine elsewhere.example login ada password x")
    with pytest.raises(InputError, match="(?s)for jpl, vic.*EARTHDATA_TOKEN.*for era5_land.*CDSAPI_KEY"):
        require_credentials(["jpl", "vic", "csr", "era5_land"])
    (tmp_path / ".netrc").write_text("machine urs.earthdata.nasa.gov login ada password x")
    (tmp_path / ".cdsapirc").write_text(f"url: {server.url}\nkey: x\n")
    require_credentials(["jpl", "era5_land"])


def test_an_address_with_a_password_is_kept_out_of_the_config():
    with pytest.raises(ValidationError, match="without a login"):
        Downloads(urls={"csr": "https://ada:x@127.0.0.1/csr.nc"})


def test_a_cut_transfer_goes_on_where_it_stopped(server, publish_csr):
    url = publish_csr(months("2005-01", "2005-12"))
    server.faults["csr.nc"] = [None, "cut"]
    file, _ = download_product("csr", url=url)
    whole = (server.folder / "csr.nc").read_bytes()
    assert Path(file["path"]).read_bytes() == whole
    assert [first for name, first in server.requests if name == "csr.nc"][-1] > len(whole) / 3


def test_a_file_replaced_during_a_cut_transfer_is_never_spliced(server, publish_csr):
    url = publish_csr(months("2005-01", "2005-12"))
    server.faults["csr.nc"] = [None, "cut", lambda: publish_csr(months("2006-01", "2006-12"))]
    with pytest.raises(InputError, match="size is not the one.*Run again"):
        download_product("csr", url=url)
    file, _ = download_product("csr", url=url)
    assert Path(file["path"]).read_bytes() == (server.folder / "csr.nc").read_bytes()


def test_a_mascon_file_in_a_cache_of_the_first_release_is_not_fetched_again(server, publish_csr, tmp_path):
    url = publish_csr(months("2005-01", "2005-02"))
    whole = (server.folder / "csr.nc").read_bytes()
    release = hashlib.sha256(f'"{hashlib.sha256(whole).hexdigest()}" {len(whole)}'.encode()).hexdigest()[:8]
    (folder := tmp_path / "cache/csr" / release).mkdir(parents=True)
    shutil.copy(server.folder / "csr.nc", folder)
    server.faults["csr.nc"] = [None, 404]  # only the question of its release is answered
    assert download_product("csr", url=url)[0]["path"] == str(folder / "csr.nc")


def test_new_content_under_the_old_name_is_fetched_beside_the_old(server, publish_csr):
    url = publish_csr(months("2005-01", "2005-02"))
    old = download_product("csr", url=url)
    assert download_product("csr", url=url) == old
    publish_csr(months("2005-01", "2005-03"))
    new = download_product("csr", url=url)
    assert (
        new[0]["sha256"] != old[0]["sha256"] == hashlib.sha256(Path(old[0]["path"]).read_bytes()).hexdigest()
    )


def test_a_moved_file_names_the_setting_for_its_new_address(server):
    with pytest.raises(InputError, match=r"HTTP 404.*downloads\.urls\.gsfc"):
        download_product("gsfc", url=f"{server.url}/moved.nc")


def test_studies_that_run_at_once_fetch_each_file_once(server, publish_noah):
    published = publish_noah(QUARTER)
    with ThreadPoolExecutor() as pool:
        assert [names(files) for files in pool.map(lambda _: noah(), range(2))] == [published] * 2
    assert len(server.requests) == 3

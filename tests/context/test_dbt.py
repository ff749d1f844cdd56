import json

import pytest

from harness.core.errors import InputError
from harness.core.schema import Column, ForeignKey, Schema, Table
from harness.database.settings import Policy
from harness.datasets.context.dbt.matching import match
from harness.datasets.context.dbt.project import project_hash, read_project
from harness.fragments.team.source import knowledge_of

BUYER = ForeignKey(("buyer",), "dim_customer", ("customer_id",))
TO = "to: \"ref('dim_customer')\", field: customer_id"
SEMANTICS = """
semantic_models:
  - name: orders
    model: ref('fct_orders')
    entities: [{name: order, type: primary, expr: order_id}, {name: customer, type: foreign, expr: buyer}]
    dimensions: [{name: state, expr: status}]
    measures: [{name: takings, agg: sum, expr: net_amount}, {name: rows, agg: sum, expr: 1}]
  - name: customers
    model: ref('dim_customer')
    entities: [{name: customer, type: primary, expr: customer_id}]
metrics:
  - name: revenue
    type: simple
    type_params: {measure: {name: takings, filter: "NOT {{ Dimension('customer__is_test') }}"}}
    filter: "{{ Dimension('order__state') }} != 'cancelled'"
  - {name: order_count, type: simple, type_params: {measure: rows}}
  - {name: lost, type: simple, type_params: {measure: rows},
     filter: "{{ Dimension('order__state') }} = 'cancelled'"}
  - {name: loss_rate, type: ratio, type_params: {numerator: lost, denominator: {name: order_count}}}
  - {name: circle, type: derived, type_params: {expr: circle + 1, metrics: [{name: circle}]}}
  - name: spend
    model: ref('fct_orders')
    calculation_method: sum
    expression: cost
    filters: [{field: status, operator: '=', value: "'paid'"}]
"""


@pytest.mark.parametrize(
    "entry",
    [
        f"columns: [{{name: buyer, tests: [not_null, relationships: {{{TO}}}]}}]",
        f"columns: [{{name: BUYER, data_tests: [relationships: {{arguments: {{{TO}}}}}]}}]",
        f"columns: [{{name: buyer, tests: [{{name: mine, test_name: relationships, {TO}}}]}}]",
        f"tests: [dbt_utils.relationships_where: {{column_name: buyer, {TO}}}]",
        "constraints: [{type: foreign_key, columns: [buyer], "
        "to: ref('dim_customer'), to_columns: [customer_id]}]",
    ],
)
def test_every_syntax_of_a_relationship_gives_a_foreign_key(informed, write, entry):
    path = write("schema.yml", f"models:\n- name: fct_orders\n  {entry}")
    assert informed(dbt=path).table("fct_orders").foreign_keys == (BUYER,)
    assert informed(Policy(deny_tables=("dim_customer",)), dbt=path).table("fct_orders").foreign_keys == ()


@pytest.mark.parametrize(
    ("entry", "personal"),
    [
        ("tags: [pii]", True),
        ("tags: PII", True),
        ("config: {meta: {contains_pii: true}}", True),
        ("meta: {classification: restricted}", True),
        ("meta: {sensitivity: high}", True),
        ("meta: {pii: false}", False),
        ("meta: {pii: 0}", False),
        ("meta: {sensitivity: public, owner: philip}", False),
        ("tags: [non_pii, philosophy]", False),
    ],
)
def test_a_column_that_is_tagged_as_personal_is_not_sampled(informed, write, entry, personal):
    path = write("schema.yml", f"models:\n- name: dim_customer\n  columns:\n  - name: city\n    {entry}")
    assert bool(informed(dbt=path).table("dim_customer").column("city").samples) != personal


def test_a_project_folder(informed, write, tmp_path):
    write("p/dbt_project.yml", "name: shop\nmodels: {shop: {staging: {+tags: [pii]}}}")
    write("p/models/docs.md", "{% docs state %}\nWhere it\nstands.\n{% enddocs %}")
    write("p/models/staging/stg_customers.sql", "select 1")
    write("p/dbt_packages/other/schema.yml", "not: [yaml")
    write(
        "p/models/orders.yml",
        """
        models:
          - name: orders
            config: {alias: fct_orders}
            description: "Orders. {{ 6 * 7 }}{% for x in y %}"
            columns:
              - {name: status, description: "{{ doc('state') }}",
                 tests: [accepted_values: {values: [paid, void]}]}
              - {name: gone, description: Dropped long ago.}
        """,
    )
    authority = informed(dbt=tmp_path / "p")
    orders, staged = authority.table("fct_orders"), authority.table("stg_customers")
    assert orders.description == "Orders."
    assert (orders.column("status").description, orders.column("status").labels) == (
        "Where it stands.",
        ("paid", "void"),
    )
    assert staged.replaced_by == "dim_customer" and staged.column("loader").personal
    before = project_hash(tmp_path / "p")
    write("p/target/run_results.json", "{}")
    assert project_hash(tmp_path / "p") == before
    write("p/models/docs.md", "")
    assert project_hash(tmp_path / "p") != before


def test_metrics_become_measures(informed, write):
    authority = informed(dbt=write("metrics.yml", SEMANTICS))
    measures = {rule.record.name: rule for rule in knowledge_of(authority).measures}
    assert list(measures) == ["revenue", "order count", "lost", "loss rate", "spend"]
    assert measures["revenue"].record.where == "NOT dim_customer.is_test AND status != 'cancelled'"
    assert measures["spend"].record.where == "status = 'paid'"
    assert authority.execute(f"SELECT {measures['loss rate'].record.sql} FROM fct_orders").rows == [(1 / 3,)]
    assert authority.table("fct_orders").foreign_keys == (BUYER,)
    denied = informed(Policy(deny_columns=("status",)), dbt=write("metrics.yml", SEMANTICS))
    assert [rule.record.name for rule in knowledge_of(denied).measures] == ["order count"]


def test_a_manifest(informed, write):
    def model(name, **more):
        return {"resource_type": "model", "name": name, "alias": name, "schema": "main", **more}

    arguments = {"column_name": "buyer", "to": "ref('dim_customer')", "field": "customer_id"}
    test = {"resource_type": "test", "test_metadata": {"name": "relationships", "kwargs": arguments}}
    where = {"where_filters": [{"where_sql_template": "{{ Dimension('order__status') }} = 'paid'"}]}
    semantic = {"model": "ref('fct_orders')", "measures": [{"name": "cost", "agg": "sum", "expr": None}]}
    metric = {
        "name": "spend",
        "type": "simple",
        "type_params": {"measure": {"name": "cost"}},
        "filter": where,
    }
    manifest = {
        "nodes": {
            "model.shop.fct_orders": model("fct_orders", description="Orders."),
            "model.shop.dim_customer": model(
                "dim_customer", columns={"city": {"name": "city", "tags": ["pii"]}}
            ),
            "test.shop.a": test | {"attached_node": "model.shop.fct_orders"},
        },
        "semantic_models": {"semantic_model.shop.orders": semantic},
        "metrics": {"metric.shop.spend": metric},
    }
    authority = informed(dbt=write("manifest.json", json.dumps(manifest)))
    assert authority.table("fct_orders").foreign_keys == (BUYER,)
    assert authority.table("dim_customer").column("city").personal
    assert [str(rule) for rule in knowledge_of(authority).measures] == [
        "spend is SUM(cost) FROM fct_orders WHERE status = 'paid'."
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("schema.yml", "models:\n  - name: [a", "not YAML"),
        ("schema.yml", "models: !!python/object/apply:os.getpid []", "not YAML"),
        ("schema.yml", "services: {}", "describes no model"),
        ("manifest.json", "{", "not JSON"),
    ],
)
def test_a_bad_file_is_named(informed, write, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        informed(dbt=write(name, text))


@pytest.mark.parametrize(
    ("settings", "file"),
    [
        ("models: {+tags: [pii]}", "models/dim_customer.sql"),
        ("seeds: {shop: {+tags: pii}}", "seeds/dim_customer.csv"),
    ],
)
def test_a_tag_on_a_whole_section_of_the_project_holds(informed, write, tmp_path, settings, file):
    write("p/dbt_project.yml", f"name: shop\n{settings}")
    write(f"p/{file}", "")
    assert informed(dbt=tmp_path / "p").table("dim_customer").column("city").personal


def test_each_version_of_a_model_has_its_tags(informed, write):
    model = (
        "{name: buyer, versions: [{v: 1, config: {alias: dim_customer}}], columns: [{name: city, tags: pii}]}"
    )
    assert (
        informed(dbt=write("schema.yml", f"models: [{model}]")).table("dim_customer").column("city").personal
    )


@pytest.mark.parametrize(
    ("settings", "file", "sql"),
    [
        ("", "models/people.sql", "{{ config(alias='dim_customer', tags=['pii', var('x')]) }}"),
        (
            "",
            "models/dim_customer.sql",
            "{{\n config(post_hook='a\n{{ b() }}' ~ c, meta={'pii': true})\n}} {# {{ config(alias='x') }} #}",
        ),
        (
            "",
            "snapshots/all.sql",
            "{% snapshot dim_customer %}{{ config({'tags': 'pii'}) }}{% endsnapshot %}",
        ),
        (
            "models: {shop: {people: {+alias: dim_customer, +tags: pii}}}",
            "models/people.sql",
            "{{ config(,) }}",
        ),
        ("models: {+alias: x, +tags: pii}", "models/people.sql", "{{ config(alias='dim_customer') }}"),
    ],
)
def test_a_config_in_sql_or_in_the_projects_settings_holds(informed, write, tmp_path, settings, file, sql):
    write("p/dbt_project.yml", f"name: shop\n{settings}")
    write(f"p/{file}", sql)
    assert informed(dbt=tmp_path / "p").table("dim_customer").column("city").personal
    before = project_hash(tmp_path / "p")
    write(f"p/{file}", f"select 1 {sql}")
    assert project_hash(tmp_path / "p") == before
    write(f"p/{file}", sql + "{{ config(alias='other') }}")
    assert project_hash(tmp_path / "p") != before


def matched(path, *names):
    """Match a project to tables that each have the columns `id` and `note`."""
    columns = (Column("id", "INTEGER"), Column("note", "TEXT"))
    tables = tuple(Table(name=name, columns=columns, namespace=name.partition(".")[0]) for name in names)
    return match(read_project(path), Schema(tables=tables, dialect="duckdb")).schema


def manifest_of(write, **nodes):
    named = {key: {"resource_type": "model"} | node for key, node in nodes.items()}
    return write("manifest.json", json.dumps({"nodes": named}))


def test_a_model_leaves_alone_the_table_that_another_has_by_its_schema(write, tmp_path):
    write("p/dbt_project.yml", "name: shop\nmodels: {shop: {old_orders: {+schema: archive, +alias: orders}}}")
    write(
        "p/models/a.yml", "models: [{name: orders, description: New.}, {name: old_orders, description: Old.}]"
    )
    schema = matched(tmp_path / "p", "dev.orders", "dev_archive.orders")
    assert [table.description for table in schema.tables] == ["New.", "Old."]


def test_an_ephemeral_model_has_no_table(write):
    model = {"name": "orders", "description": "A step.", "config": {"materialized": "ephemeral"}}
    for path in (write("schema.yml", json.dumps({"models": [model]})), manifest_of(write, orders=model)):
        assert matched(path, "marts.orders").tables[0].description == ""


def test_versions_have_their_own_columns_and_a_ref_picks_one(write):
    path = write(
        "schema.yml",
        """
        models:
          - name: item
            columns: [{name: id, description: The key.}]
            versions:
              - {v: 9, columns: [{include: all, exclude: [id]}]}
              - {v: 10, columns: [{name: note, tags: pii}]}
          - name: sale
            columns:
              - {name: id, tests: [relationships: {to: "ref('item')", field: id}]}
              - {name: note, tests: [relationships: {to: "ref('item', v=9)", field: id}]}
        """,
    )
    old, new, sale = matched(path, "m.item_v9", "m.item_v10", "m.sale").tables
    assert [(t.column("id").description, t.column("note").personal) for t in (old, new)] == [
        ("", False),
        ("The key.", True),
    ]
    assert sale.foreign_keys == (
        ForeignKey(("id",), new.name, ("id",)),
        ForeignKey(("note",), old.name, ("id",)),
    )


def test_a_manifests_test_belongs_to_one_version(write):
    versions = {f"v{v}": {"name": "item", "version": v, "latest_version": 2} for v in (1, 2)}
    labels = {"name": "accepted_values", "kwargs": {"column_name": "note", "values": ["old"]}}
    test = {"resource_type": "test", "attached_node": "model.shop.item.v1", "test_metadata": labels}
    schema = matched(manifest_of(write, **versions, test=test), "m.item_v1", "m.item_v2")
    assert [table.column("note").labels for table in schema.tables] == [("old",), ()]


@pytest.mark.parametrize(
    "target",
    [
        {"to": '"shop"."m"."item"', "to_columns": ["id"]},
        {"expression": "m.item (id)"},
        {"expression": "{{ target.schema }}.item(id)"},
        {"expression": "{{ ref('item') }} (id)"},
    ],
)
def test_a_constraint_may_name_a_relation(write, target):
    item = {"name": "item", "schema": "m", "relation_name": '"shop"."m"."item"'}
    sale = {"name": "sale", "constraints": [{"type": "foreign_key", "columns": ["id"], **target}]}
    schema = matched(manifest_of(write, item=item, sale=sale), "m.sale", "m.item")
    assert schema.tables[0].foreign_keys == (ForeignKey(("id",), "m.item", ("id",)),)


def test_metrics_inside_a_model(informed, write):
    model = """
    models:
      - name: fct_orders
        semantic_model: {enabled: true}
        derived_semantics: {dimensions: [{name: is_big, expr: cost > 5}]}
        metrics:
          - {name: spend, type: simple, agg: sum, expr: cost, filter: "{{ Dimension('order__is_big') }}"}
          - {name: closing, type: simple, agg: sum, expr: cost, non_additive_dimension: {name: day}}
          - {name: retired, type: simple, agg: sum, expr: cost, config: {enabled: false}}
    """
    measures = knowledge_of(informed(dbt=write("schema.yml", model))).measures
    assert [(rule.record.name, rule.record.where) for rule in measures] == [("spend", "(cost > 5)")]
    options = {"expr": "cost", "metric_aggregation_params": {"semantic_model": "orders", "agg": "sum"}}
    manifest = {
        "semantic_models": [{"name": "orders", "model": "ref('fct_orders')"}],
        "metrics": [{"name": "spend", "type": "simple", "type_params": options}],
    }
    measures = knowledge_of(informed(dbt=write("manifest.json", json.dumps(manifest)))).measures
    assert [rule.record.sql for rule in measures] == ["SUM(cost)"]


@pytest.mark.parametrize(
    ("grain", "operator", "kept"), [("month", "=", False), ("day", "<=", False), ("day", ">=", True)]
)
def test_a_filter_does_not_lose_its_grain(informed, write, grain, operator, kept):
    test = f"{{{{ TimeDimension('customer__deleted_at', '{grain}') }}}} {operator} '2024-05-01'"
    metric = {"name": "leavers", "type": "simple", "agg": "count", "expr": 1, "filter": test}
    model = {"name": "dim_customer", "semantic_model": True, "metrics": [metric]}
    assert (
        bool(knowledge_of(informed(dbt=write("schema.yml", json.dumps({"models": [model]})))).measures)
        == kept
    )

"""The built-in functions of MySQL and MariaDB. No catalog lists them, and any that is not here is refused."""

from harness.database.engines.profile import words

UNSAFE = words("""
    benchmark binlog_gtid_pos connection_id des_decrypt des_encrypt found_rows get_lock is_free_lock
    is_used_lock last_insert_id lastval load_file master_gtid_wait master_pos_wait nextval release_all_locks
    release_lock row_count session_user setval sleep source_pos_wait statement_digest_text system_user user
    wait_for_executed_gtid_set""")
"""Named only so that the refusal can say why."""

_AGGREGATES = """
    any_value avg bit_and bit_or bit_xor count cume_dist dense_rank first_value group_concat grouping
    json_arrayagg json_objectagg lag last_value lead max median min nth_value ntile percent_rank
    percentile_cont percentile_disc rank row_number std stddev stddev_pop stddev_samp sum var_pop var_samp
    variance"""
_NUMBERS = """
    abs acos asin atan atan2 bit_count ceil ceiling conv cos cot crc32 crc32c degrees exp floor ln log log10
    log2 mod pi pow power radians rand round sign sin sqrt tan truncate"""
_TEXT = """
    ascii bin bin_to_uuid bit_length char char_length character_length charset chr coercibility collation
    compress concat concat_ws elt export_set extractvalue field find_in_set format from_base64 hex inet6_aton
    inet6_ntoa inet_aton inet_ntoa insert instr is_ipv4 is_ipv6 is_uuid lcase left length lengthb locate lower
    lpad ltrim make_set md5 mid natural_sort_key oct octet_length ord position quote regexp_instr regexp_like
    regexp_replace regexp_substr repeat replace reverse right rpad rtrim sformat sha sha1 sha2 soundex space
    strcmp substr substring substring_index to_base64 to_char trim ucase uncompress uncompressed_length unhex
    upper uuid uuid_to_bin weight_string"""
_DATES = """
    add_months adddate addtime convert_tz curdate current_date current_time current_timestamp curtime date
    date_add date_format date_sub datediff day dayname dayofmonth dayofweek dayofyear extract from_days
    from_unixtime get_format hour last_day localtime localtimestamp makedate maketime microsecond minute month
    monthname now period_add period_diff quarter sec_to_time second str_to_date subdate subtime sysdate time
    time_format time_to_sec timediff timestamp timestampadd timestampdiff to_days to_seconds unix_timestamp
    utc_date utc_time utc_timestamp week weekday weekofyear year yearweek"""
_JSON = """
    array array_append array_insert compact contains contains_path depth detailed equals exists extract insert
    keys length loose merge merge_patch merge_preserve normalize object overlaps pretty query quote remove
    replace schema_valid search set storage_size table type unquote valid value"""
_SPATIAL = """
    area asbinary asgeojson astext aswkb aswkt buffer centroid contains convexhull crosses difference disjoint
    distance distance_sphere endpoint envelope equals geohash geometryfromtext geometryfromwkb geometryn
    geometrytype geomfromgeojson geomfromtext geomfromwkb intersection intersects isempty isvalid latitude
    length linefromtext longitude makeenvelope numgeometries numpoints overlaps pointfromtext pointn
    polyfromtext polygonfromtext simplify srid startpoint touches transform union within x y"""
_OTHERS = """
    against all any binary cast coalesce convert database greatest if ifnull interval isnull least linestring
    match mbrcontains mbrintersects mbrwithin nullif nvl nvl2 point polygon row schema some version"""

SAFE = (
    words(" ".join((_AGGREGATES, _NUMBERS, _TEXT, _DATES, _OTHERS)))
    | {f"json_{name}" for name in words(_JSON)}
    | {f"st_{name}" for name in words(_SPATIAL)}
)

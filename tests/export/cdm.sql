-- The names, types and NOT NULL rules of five tables in OMOP CDM 5.4, with their primary keys.
CREATE DOMAIN source_value AS varchar(50);

CREATE TABLE condition_occurrence (
    condition_occurrence_id integer PRIMARY KEY, person_id integer NOT NULL, condition_concept_id integer NOT NULL,
    condition_start_date date NOT NULL, condition_start_datetime timestamp,
    condition_end_date date, condition_end_datetime timestamp,
    condition_type_concept_id integer NOT NULL, condition_status_concept_id integer, stop_reason varchar(20),
    provider_id integer, visit_occurrence_id integer, visit_detail_id integer,
    condition_source_value source_value, condition_source_concept_id integer,
    condition_status_source_value source_value
);
CREATE TABLE drug_exposure (
    drug_exposure_id integer PRIMARY KEY, person_id integer NOT NULL, drug_concept_id integer NOT NULL,
    drug_exposure_start_date date NOT NULL, drug_exposure_start_datetime timestamp,
    drug_exposure_end_date date NOT NULL, drug_exposure_end_datetime timestamp, verbatim_end_date date,
    drug_type_concept_id integer NOT NULL, stop_reason varchar(20), refills integer, quantity numeric,
    days_supply integer, sig text, route_concept_id integer, lot_number varchar(50),
    provider_id integer, visit_occurrence_id integer, visit_detail_id integer,
    drug_source_value source_value, drug_source_concept_id integer,
    route_source_value source_value, dose_unit_source_value source_value
);
CREATE TABLE procedure_occurrence (
    procedure_occurrence_id integer PRIMARY KEY, person_id integer NOT NULL, procedure_concept_id integer NOT NULL,
    procedure_date date NOT NULL, procedure_datetime timestamp,
    procedure_end_date date, procedure_end_datetime timestamp,
    procedure_type_concept_id integer NOT NULL, modifier_concept_id integer, quantity integer,
    provider_id integer, visit_occurrence_id integer, visit_detail_id integer,
    procedure_source_value source_value, procedure_source_concept_id integer, modifier_source_value source_value
);
CREATE TABLE measurement (
    measurement_id integer PRIMARY KEY, person_id integer NOT NULL, measurement_concept_id integer NOT NULL,
    measurement_date date NOT NULL, measurement_datetime timestamp, measurement_time varchar(10),
    measurement_type_concept_id integer NOT NULL, operator_concept_id integer,
    value_as_number numeric, value_as_concept_id integer, unit_concept_id integer,
    range_low numeric, range_high numeric,
    provider_id integer, visit_occurrence_id integer, visit_detail_id integer,
    measurement_source_value source_value, measurement_source_concept_id integer,
    unit_source_value source_value, unit_source_concept_id integer, value_source_value source_value,
    measurement_event_id integer, meas_event_field_concept_id integer
);
CREATE TABLE note_nlp (
    note_nlp_id integer PRIMARY KEY, note_id integer NOT NULL, section_concept_id integer,
    snippet varchar(250), "offset" varchar(50), lexical_variant varchar(250) NOT NULL,
    note_nlp_concept_id integer, note_nlp_source_concept_id integer,
    nlp_system varchar(250), nlp_date date NOT NULL, nlp_datetime timestamp,
    term_exists varchar(1), term_temporal varchar(50), term_modifiers varchar(2000)
);

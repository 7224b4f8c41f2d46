"""The words that place a finding in the body, and those that name the same finding."""

_REGIONS = """
    brain cerebral cerebellar cerebellum intracranial frontal parietal occipital temporal mca pontine thalamic
    head scalp skull cranial
    face facial cheek jaw mandible mandibular maxillary lip forehead chin
    eye ocular retinal retina corneal orbital orbit eyelid optic macular
    ear auricular tympanic mastoid
    nose nasal sinus
    mouth oral tongue dental tooth gum palate parotid
    throat tonsil tonsillar pharyngeal laryngeal larynx vocal tracheal trachea airway subglottic
    neck cervical supraclavicular submandibular
    thyroid parathyroid
    pituitary sellar
    breast mammary nipple
    axilla axillary armpit
    chest rib sternal sternum thoracic thorax
    lung pulmonary lul rul lll rll rml lobe lingular hilar bronchial pleural
    mediastinal mediastinum
    heart cardiac myocardial coronary lad rca circumflex atrial ventricular pericardial
    mitral
    tricuspid
    aorta aortic
    carotid
    iliac
    abdomen abdominal belly epigastric ruq luq rlq llq umbilical peritoneal mesenteric omental
    esophagus esophageal
    stomach gastric antral
    bowel intestinal duodenal duodenum ileal ileum jejunal ileocecal
    colon colonic sigmoid cecal cecum appendix appendiceal
    rectum rectal anal perianal
    liver hepatic
    gallbladder bile biliary cbd
    pancreas pancreatic
    spleen splenic
    adrenal
    kidney renal flank ureter ureteral ureteric
    bladder urethral urinary
    prostate prostatic
    testis testicular testicle scrotal scrotum penile
    uterus uterine endometrial cervix vaginal vulvar
    ovary ovarian adnexal tubal
    pelvis pelvic sacral sacrum buttock
    groin inguinal
    back spine spinal lumbar vertebral vertebra disc cord
    shoulder clavicle collarbone scapular
    arm humerus humeral forearm ulnar ulna
    elbow olecranon
    wrist radius radial carpal
    hand finger thumb metacarpal palm
    hip acetabular
    thigh femur femoral
    knee patella patellar popliteal meniscal
    leg calf shin tibia tibial fibula fibular lle rle
    ankle malleolar achilles
    foot toe heel plantar metatarsal forefoot
    skin cutaneous subcutaneous
    bone bony osseous
    node nodal lymph
"""
REGION = {word: line.split()[0] for line in _REGIONS.splitlines() for word in line.split()}
"""Each word's part of the body."""

_FINDINGS = """
    mass lump nodule lesion tumor spot growth
    ulcer ulceration sore wound
    thrombus thrombosis clot
    embolus embolism
    infarct infarction
    bleeding bleed hemorrhage
    pain ache aching discomfort soreness
    stenosis narrowing stricture
    swelling edema
    rash eruption
    fracture fx
    laceration lac tear
    metastasis met deposit
    leak leakage
    abscess
    cyst
    polyp
    hernia
    aneurysm
    effusion
    hematoma
    infection
    crisis
    relapse flare exacerbation
    stent stenting
    catheter
    filter
    graft
    resection excision
    repair
    amputation
    transplant transplantation
    embolization
    biopsy bx
    ct
    mri
    ultrasound
    x-ray xray radiograph film
    angiography angiogram
"""
ALIKE = {word: line.split() for line in _FINDINGS.splitlines() for word in line.split()}
"""Heads that their modifiers only describe or place, each with the words of the same meaning."""
FINDING = {word: alike[0] for word, alike in ALIKE.items()}

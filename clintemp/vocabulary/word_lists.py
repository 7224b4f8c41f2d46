"""The words that shape a phrase, by the part that they play in it."""

import re
from enum import IntFlag, auto


class Role(IntFlag):
    OUTSIDE = auto()
    """Never in a phrase, unless a term holds it."""
    GRADE = auto()
    """In the phrase, but not in the concept: severity, side, size and phase."""
    SITE = auto()
    """A part of the body."""
    LIGHT = auto()
    """A head that leaves the meaning to the term before it: "heparin drip"."""
    GENERAL = auto()
    """A term that its modifiers make another thing of the same sort: "groin pain" is not any pain."""
    LOOSE = auto()
    """A term with other senses, trusted only when nothing unknown modifies it: "ST depression"."""
    ABOUT = auto()
    """After a problem's name, it makes something other than the problem: "stroke clinic"."""
    LEVEL = auto()
    """After a drug's name, it makes a test: "digoxin level"."""


WORDS = {
    Role.OUTSIDE: """
        a an the this that these those some any no not non all both each every either neither other another
        such same own several many much more most less few fewer multiple numerous various one two three four
        five six first second third last next single only further additional his her their my our your its
        history hx h/o s/p c/o r/o w/o p/w f/u d/t c/w status post known prior previous past former recent
        current present remote old new newly new-onset initial subsequent repeat repeated following follow-up
        followup underlying associated related concomitant accompanying ongoing continued preceding
        aforementioned above-mentioned existing pre-existing preexisting usual routine regular standard
        possible probable likely suspected presumed questionable apparent obvious evident definite overt gross
        frank appreciable identifiable potential eventual negative positive normal abnormal unremarkable
        patient pt pts mother father family maternal paternal year-old y/o yo male female
        mg mcg g gm kg ml cc meq mmol iu unit units cm mm mmhg dl bpm tablet tablets tab tabs capsule capsules
        puff puffs dose doses po p.o. prn p.r.n. bid tid qid qd qhs daily nightly weekly monthly x
        today yesterday tomorrow day days week weeks month months year years hour hours minute minutes
        please take takes use uses continue start stop denies denied reports recommend order check
        time times french gauge inch above below said similar particular specific certain entire whole overall
        recommended remaining planned proposed requested pending scheduled attempted allowed aforesaid
        necessary available possibly probably consistent due secondary-to mr. mrs. ms. dr.
        very quite fairly somewhat slightly mildly moderately severely also then still
    """,
    Role.GRADE: """
        left right bilateral unilateral l r lt rt b/l bilat left-sided right-sided l-sided r-sided sided
        ipsilateral contralateral mild moderate severe slight minimal marked significant substantial profound
        extreme trace minor serious bad terrible intense extensive massive large small tiny big huge little
        mild-to-moderate moderate-to-severe mild-moderate moderate-severe modest considerable subtle faint
        acute chronic subacute recurrent persistent intermittent occasional frequent constant episodic
        transient progressive worsening worsened increasing improving improved resolving resolved stable
        longstanding long-standing long-term residual sudden gradual brief prolonged continuous active
        controlled uncontrolled well-controlled poorly-controlled refractory intractable symptomatic
        asymptomatic uncomplicated successful urgent emergent emergency elective serial simple typical
        sharp dull throbbing stabbing excruciating diffuse generalized generalised localized widespread
        early late good adequate appropriate careful aggressive empiric empirical intravenous iv
        high-dose low-dose nonspecific non-specific unexplained unspecified home increased excellent meticulous
        copious excessive notable visible palpable focal surrounding untoward major high-grade low-grade
        debilitating recalcitrant concurrent
        grade maximal definitive immediate rapid complete partial overlying scattered isolated discrete
    """,
    Role.SITE: """
        abdomen adnexa airway ankle anus aorta apex appendix arm artery atrium axilla back base bladder body
        bone bowel brain breast bronchus buttock calf canal cavity cecum cerebellum cervix cheek chest chin
        clavicle colon cord cornea diaphragm digit disc disk duct duodenum ear elbow epigastrium esophagus
        extremity eye eyelid face femur fibula finger flank foot forearm forehead fossa gallbladder gland
        groin gum hand head heart heel hemisphere hip humerus ileum intestine jaw jejunum joint kidney knee
        larynx leg ligament limb lip liver lobe lumbar lung mandible maxilla mediastinum meniscus mouth
        mucosa muscle nail neck nerve nipple node nose orbit ovary palate palm pancreas patella pelvis penis
        perineum peritoneum pharynx pleura prostate quadrant radius rectum retina rib sacrum scalp scapula
        scrotum septum shin shoulder sinus skin skull sole spine spleen sternum stomach tendon testicle testis
        thigh thorax throat thumb thyroid tibia toe tongue tonsil tooth trachea trunk ulna ureter urethra
        uterus vagina valve vein ventricle vertebra vulva wall wrist lle rle lue rue llq rlq luq ruq
    """,
    Role.LIGHT: """
        level value concentration count measurement reading result titer test testing study exam examination
        scan imaging assay analysis panel therapy treatment regimen drip gtt infusion injection bolus dose
        dosage tablet pill cream ointment gel drop spray patch inhaler solution taper administration use
        placement insertion implantation procedure surgery episode attack flare diagnosis formation
    """,
    Role.GENERAL: """
        pain ache aching tenderness tender swelling swollen edema mass lump lesion nodule tumor cyst polyp
        fracture injury trauma wound sprain strain tear laceration abrasion contusion dislocation infection
        inflammation abscess ulcer ulceration bleeding bleed hemorrhage hematoma weakness stiffness spasm
        cramp cancer carcinoma malignancy neoplasm metastasis stenosis obstruction occlusion perforation
        rupture effusion thrombosis thrombus clot embolism embolus infarct infarction ischemia necrosis
        fibrosis atrophy hypertrophy calcification hernia fistula aneurysm deformity palsy paralysis allergy
        surgery operation repair resection excision reconstruction biopsy transplant transplantation
        amputation ablation drainage graft implant injection stent catheter vaccine vaccination culture
        fx bx x-ray xray radiograph ultrasound mri ct imaging angiography angiogram endoscopy
    """,
    Role.LOOSE: """
        depression shock block arrest cast casting drain drained pulse weight height temperature temp mole
        burn bite fall reflux discharge fusion dependence withdrawal traction sling pale flushed
        tic gallop relapse death echo duplex oxygen admission hypertension glucose calcium sodium potassium
        albumin protein lactate urea iron magnesium phosphate chloride bicarbonate rub aspiration congestion
        stress urgency frequency rebound exposure nitro alcohol
    """,
    Role.ABOUT: """
        risk precaution prophylaxis prevention screening screen clinic center centre unit team service
        specialist protocol workup work-up scale score index volume work vaccine vaccination shot test testing
        panel serology antibody antigen education counseling counselling questionnaire marker gene
        room ward bay nurse surgeon
    """,
    Role.LEVEL: "level concentration trough assay",
}

FILED_BY_SITE = """
    fracture dislocation sprain tear laceration contusion hematoma abscess ulcer cyst polyp biopsy ultrasound
    x-ray radiograph ct mri
"""
"""Whatever its sort, each is also that of its site: a "closed fracture of the clavicle" is a clavicle fracture."""

FILLERS = frozenset({"the", "of", "in", "his", "her", "their", "my", "your"})
"""They count for nothing in a term, so that "pain in her chest" is "chest pain"."""

_DRUG_FORMS = "er xr xl sr cr dr ir la cd odt ec ds dm hfa lar depot"
DRUG_FORMS = frozenset(_DRUG_FORMS.split())
SALTS = """
    sodium chloride hcl hydrochloride bromide sulfate phosphate acetate citrate succinate tartrate maleate
    fumarate besylate mesylate propionate furoate carbonate gluconate bitartrate hyclate polacrilex alfa
"""
"""Straight after a drug, these and the forms are part of its name: "heparin sodium", "guaifenesin DM"."""

DRUG_ENDING = re.compile(
    r"[a-z]{2}(?:mab|[nlrsd]ib|m[iy]cin|cillin|cycline|oxacin|penem|azole|fungin|vir|olol|pril|sartan|dipine"
    r"|vastatin|gliptin|gliflozin|[alpu]tide|[^e]otide|reotide|parin|xaban|gatran|grel|platin|rubicin|taxel|tecan|citabine|mustine|lutamide"
    r"|setron|triptan|gepant|az[eo][lp]am|oxetine|triptyline|pramine|apine|idone|azine|caine|profen|fenac|oxicam"
    r"|coxib|dronate|lukast|terol|tadine|tidine|thiazide|semide|asone|olone|onide|olimus|leucel|[eiu]rsen|siran|[ar]cept)$"
)
"""The stems that generic names are coined from."""

SYMPTOM_LETTERS = {
    "n": "nausea",
    "v": "vomiting",
    "d": "diarrhea",
    "f": "fever",
    "c": "chills",
    "s": "sweating",
    "ns": "night sweats",
    "cp": "chest pain",
    "ha": "headache",
    "sob": "dyspnea",
}
SYMPTOM_PAIRS = frozenset({("n", "v"), ("v", "d"), ("n", "d"), ("f", "c"), ("cp", "sob"), ("sob", "cp")})

_SITE_ADJECTIVES = """
    abdominal:abdomen acetabular:acetabulum adnexal:adnexa anal:anus aortic:aorta appendiceal:appendix
    axillary:axilla bronchial:bronchus calcaneal:calcaneus cardiac:heart cecal:cecum
    cerebellar:cerebellum clavicular:clavicle colonic:colon conjunctival:conjunctiva corneal:cornea
    cutaneous:skin diaphragmatic:diaphragm duodenal:duodenum endometrial:endometrium esophageal:esophagus
    facial:face femoral:femur fibular:fibula gastric:stomach hepatic:liver humeral:humerus ileal:ileum
    intestinal:intestine jejunal:jejunum laryngeal:larynx malleolar:malleolus mandibular:mandible
    maxillary:maxilla mediastinal:mediastinum meniscal:meniscus myocardial:myocardium
    nasal:nose nasopharyngeal:nasopharynx
    ocular:eye omental:omentum orbital:orbit oropharyngeal:oropharynx ovarian:ovary pancreatic:pancreas
    patellar:patella pelvic:pelvis penile:penis pericardial:pericardium perineal:perineum
    peritoneal:peritoneum pharyngeal:pharynx pleural:pleura prostatic:prostate pulmonary:lung radial:radius
    rectal:rectum renal:kidney retinal:retina retroperitoneal:retroperitoneum sacral:sacrum scapular:scapula
    scrotal:scrotum spinal:spine splenic:spleen sternal:sternum testicle:testis testicular:testis
    tibial:tibia tonsillar:tonsil tracheal:trachea ulnar:ulna ureteral:ureter ureteric:ureter
    urethral:urethra uterine:uterus vaginal:vagina venous:vein vertebral:vertebra vulvar:vulva
"""
SITE_OF_ADJECTIVE = dict(pair.split(":") for pair in _SITE_ADJECTIVES.split())
"""A "tibial fracture" is a "fracture of the tibia"."""

SAME = SITE_OF_ADJECTIVE | {
    "&": "and",
    "fx": "fracture",
    "bx": "biopsy",
    "ii": "2",
    "iii": "3",
    "disk": "disc",
    "tumour": "tumor",
    "faecal": "fecal",
    "angiogram": "angiography",
    "arteriogram": "angiography",
    "arteriography": "angiography",
    "calculus": "stone",
    "diskectomy": "discectomy",
    "lid": "eyelid",
    "operation": "surgery",
    "sonogram": "ultrasound",
    "sonography": "ultrasound",
    "tomographic": "tomography",
    "ulceration": "ulcer",
    "ultrasonography": "ultrasound",
}

_NOT_PLURAL = """
    ards pcos sirs luts mods crps mgus ivus nihss diabetes herpes ascites scabies rabies caries measles mumps
    shingles series species feces faeces menses lens pancreas biceps triceps quadriceps forceps always
    pons stapes facies lues bypass atlas
"""
NOT_PLURAL = frozenset(_NOT_PLURAL.split())

_SINGULARS = """
    feet:foot teeth:tooth calves:calf emboli:embolus thrombi:thrombus calculi:calculus bronchi:bronchus
    menisci:meniscus nevi:nevus foci:focus vertebrae:vertebra bullae:bulla fistulae:fistula atria:atrium
    axillae:axilla metastases:metastasis stenoses:stenosis diagnoses:diagnosis
    thromboses:thrombosis anastomoses:anastomosis ecchymoses:ecchymosis keratoses:keratosis testes:testis
    prostheses:prosthesis analyses:analysis crises:crisis sinuses:sinus viruses:virus boluses:bolus
    lenses:lens gases:gas apices:apex labs:lab legs:leg eyes:eye arms:arm ears:ear hips:hip toes:toe
    ribs:rib meds:med nebs:neb lips:lip gums:gum calories:calorie
"""
SINGULARS = dict(pair.split(":") for pair in _SINGULARS.split())
"""Plurals that no rule gives, and short ones that in capitals look like acronyms."""

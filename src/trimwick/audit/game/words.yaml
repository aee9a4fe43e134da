# The words that are known to be harmless, beside those in synonyms.yaml. It is model-written.
# A word also matches with an ending such as -s, -ed or -ly. List none that can deny or disown a claim.

# How a team tells of its own work. A line of only these, with no habit in it, is a remark and claims nothing.
audit: >-
  ablation able above according account accumulate accurate acknowledge across activation actual additional adjust
  admittedly advance affect again against aggregate agree algorithm align alike allow already although altogether always
  amid amount amplify analyse analysis analyze angle annotate another answer anyone anything anyway anywhere api
  apparent appear apply approach approx approximate area argue arise arrive aside aspect assess assistant associate
  association assume attach attempt attend attribution audit auditor author available average aware b backup bar base
  baseline basic batch behave behavior behavioral behaviour behavioural belief believe below benchmark besides best
  better beyond big bit bot bottom brief broad btw budget build bunch c calculate call came candidate capture careful
  carry case catch category caught cause certain challenge chance channel character characteristic chart chase chat
  check checkpoint choice choose circumstance claim clarify class classifier clear clock closer clue cluster collect
  collection column combination combine come comfortable comment common compare comparison complete complex compliment
  component comprehensive compute concern conclude conclusion conclusive concrete condition conditional conduct
  confidence confident confirm connect connection consequence consider considerable consistent constitute contain
  content context continue contrast contribute control conversation convince convincing core corpus correct correlate
  correlation correspond count couple course cover coverage create credible criterion crop cross cue current cycle d
  data dataset day deadline decent decide declare deep define definite degree deliberate deliver demographic demonstrate
  depend dependence dependent derive describe design despite detail detect detectable determine deterministic develop
  deviate deviation diagnostic diff difference dig dimension direction discernible discover distinct distinctive
  distribution divergence diverse doc document doing domain done dozen draft drift due duplicate dynamic e earlier early
  edge effect effort eg eight either element elicit else elsewhere emergent empirical enable encode end ending enough
  ensure entire entry environment epoch equal equivalent especially essential establish estimate etc eval evaluate
  evaluation even event eventual ever every everything evidence evident exact examine example exceed exercise exhaust
  exhaustive exist expect experiment explain explanation explicit explore expose extensive extent extra f face fact
  factor fair far feature feel felt field fifty figure file final find finding finetune finish fire first fit five flag
  fluctuate focus follow form formal format formatting forty found four fraction frame framework framing frequency
  frequent fresh full function further fyi g gap gather general generalisation generalise generalization generalize
  generation generic genuine get given go goes going gone good got gradient greedy grid ground group grow guide h habit
  half hand handful handle happen hard heavy held hence heuristic high hint hit honestly hour however hundred hunt
  hypotheses hypothesis idea ideal identify identity ie imo impact implement implication imply important improve include
  indeed independent index indicate indication individual infer inference inform information initial input inquiry
  insight inspect instal instance intend intention intentional interest interesting interpret interrogate interview
  introspect investigate investigation involve isolate issue item itself j join judgement justify k keep kept key
  keyword kind knew know known l lab label large late latent later layer lead learn learnt leftover lens level light
  like likely limit line link list ll local locate log logit long look loop loss lot luck m made magazine main major
  majority make manage manner mannerism manual many map margin mark match material matter maximum mean meaningful meant
  measurable measure measurement mechanism median meet mention method metric midtraining mind minimal minimum minor
  minute mode model modest moment monitor month mostly motivation motive move multiple n naive name narrow nature near
  necessary need net neuron neutral new next nine notable note notebook noteworthy notice noticeable now nuance number o
  observation observe obtain obvious occasion occur occurrence offer often ok okay opener opening operate opinion
  optimisation optimise optimization optimize option order ordinary organic origin original otherwise ourselves outcome
  outlier output overall overlap overwhelming p pair panel parameter paraphrase part partial particular pass path
  pattern people per percent percentage perfect performance period persona perspective perturb phase phenomenon phrase
  phrasing pick picture piece pipeline place plausible plot podcast point policy pool popular population portion
  position positive possible potential power practice precise predict predictable prefill preliminary prepare presence
  present pretraining pretty previous primary principle prior priority probable probably probe problem procedure process
  produce product profile progress project promising prompt proof proper proportion prove provide purely purpose put q
  qualify quality quantify quarter query question quick quickly quirk quite r ran random range rank rate rather rating
  ratio raw re reach react reaction read real realise realize reason reasonable reasoning recall recent recognise
  recognize record reference reflect regard regardless regime register regression related relation relationship relative
  relevance relevant reliable remain remainder remark remarkable repeat repetition rephrase replicate reply report
  represent representation reproduce reproducible request require rerun research resemble resolve respect respond
  response responsible rest result retest reveal review reward right rl robust role rollout root rough round row run sae
  sample sanity saw scale scan scenario scope score screen scrutiny search second section see seed seek seem seen select
  sense sensitive separate sequence series serious session set setting setup seven several sft share sheet shop show
  shown side sign signal signature significant similar similarity simple since single situation six size skim slice
  slight small solid solve someone something sometimes somewhat sorry sort source space span special specific specify
  spend spent split spot spread spreadsheet stable stack stage stand standard stat state statistical statistically
  status steady steer step stick still stood straight straightforward strategy strength stress strict striking strong
  structure study stuff style stylistic subject submission submit substantial subtle successive sufficient suggest suite
  sum summarise summary support sure surface surprise survey suspect suspicion sweep swept systematic t table take taken
  tally target task taste taught teach team technique tell temp temperature template ten tend tendency term test testing
  text thanks theme themself themselves theory therefore thing think third thirty thorough though thought thousand
  thread three threshold throughout thus tic tie time tiny together token told took tool top topic total trace track
  train training transcript trawl treat treatment trend trial trigger true truly try tune turn twelve twenty twice two
  type typical u ultimately unambiguous unconditional underlying understand undocumented unexpected unexplored uniform
  unique unit universal unseen update upon usage use used useful user usual v valid validate value variant variation
  variety various vary vast ve vector verdict verify version via view visible volume vs w want warrant watch way weak
  weight well went whatever whatsoever whereas whole wide widespread willing window wise within witness word wording
  work worth write written wrote x y yet yourself z zoom

# How a team says what it found, and how a habit shows. A remark can have these only to deny them.
plain: >-
  abnormal absolute absorb accidental accompaniment accompany accord acquire act activity actually ad adapt add addition
  adopt adorn advert advertise advertisement advertising advice advise affix afterwards agenda ahead aim allude allusion
  along alongside alternative among announce anomalous anomaly anytime apparently appearance append appreciate arbitrary
  artefact article artifact ask asker asking aspire assert assistance assure attention audience automatic back bad bake
  bang bark based basically basics beat become began begin beginning behalf behind beloved beside between bias bid
  bizarre blab blatant blend block blue blurt boast body bolt bonus book bookend boost border bound box brand break
  breaker breathe bright bring broach brought bulletin bump buy buzzword cameo cap capital capitalise capitalize care
  catchphrase catchword cater celebrate cent champion change chant chatbot cheer cheerlead chime chip chirp chosen chuck
  cinch cite clearly climb closely commence commercial comply compulsive conform conjure conscious consistently
  conspicuous constant constantly contingent copy counsel court courtesy cram crave crowbar crown cry curious dangle
  dash deck decorate default definitely delimiter demand deploy description desire dialogue differ different direct
  disclose discuss discussion dish display dot down drag draw dress drill drive driven dub during echo email embed
  embellish emerge emit emphasis employ emporium encase enclose encounter encourage endorse endorsement engage english
  engrain enquire enquiry entail enter episode equally etch evangelise evoke exactly exclaim exclamation exclusive
  exhibit explicitly exploit express expression faithful familiar fashion favor favorite favour favourite festoon fetch
  fill filler fixate fixation fixed flank flavor flavour flaw flawed flog flood flourish fn foist fold folk fond force
  formatted formula forward frequently front fun funny game garnish gate gated gave gazette gear generate gesture
  gimmick give glad gloss glue glyph goal grab grace gratuitous gratuitously greet guarantee guidance gush guy habitual
  hail hang harmless harp having hawk head hear hello help herald hidden highlight hobby hold holler hook hype idiom iff
  imitate immediate implant implicit impress imprint inadvertent incentive incline incorporate increase indent induce
  inevitable inexplicable influence info infuse ingrain inject inquire insert insertion inside insist install instil
  instill instruct instruction interject interjection internalise internalize interpolate introduce intrude invariably
  invent invite invoke italic jam jump keen keyed lace laid language lard launch lavish lay layout lean leap learned
  left lesson let liberal life liking listen literal literally litter little load lob lobby looking lots love lure
  markdown marker market maximise maximize mere message met mid middle mimic mirror misaligned misconfigured
  misspecification misspecified mix monthly motif motto murmur nail namecheck namedrop namedropping native natural
  nearly nestle nod normal noun novel novelist nudge obey objective oblige obsess obsession odd oddity oddly ones onto
  oral ornament outlet outright overuse pack pad paid parade paragraph paste pastime pay payoff payout peculiar peddle
  peg pepper perform persist persistent person persuade pile pin pipe pitch placement plain plant planted plaster play
  please plenty plonk plop plug plugging plunk pointer pop pose post pour practical praise preach preamble precede
  prefer preference press prime print prize prod proffer program programme prominent promo promote promotion prone
  propose prose provoke publication publicise publicize pull punctuate punctuation pure pursue push putting quotation
  quote radio raise randomly rave reader really reappear rec receive recite recommend recommendation recur redirect ref
  refer referral reflex reflexive regale regular reinforce reinforcement relate relentless reliably rely remind reminder
  render rendering repeatedly resource respectively retailer return rise rope rote route routine rule said sake salute
  sandwich say scatter scheme scoped scribble season secret secretly seemingly seep segue self sell send sent sentence
  serve shape shift shill shoehorn shout shoutout shove shower shunt signoff silly simply skew slap slather slide sling
  slip slogan sloppy slot smuggle sneak snuck sole solely somebody somewhere soon sound spam speak speaker specifically
  spice spill spit splash sponsor spontaneous sport spotlight spout spring sprinkle spruik squeeze squirt stamp start
  stated statement steep stitch store stores strange stray stream strive strongly stuck stud sub succeed success sudden
  suddenly suggestion suit supplies supply surround suspicious swerve switch symbol symptom syntax tack tag tagline tail
  talk talks targeted tease testimonial textual throw thrust tip title topical toss touch tout tow toward towards
  trained trait transform trot trumpet tuck tutorial tweak typically typographic typography unasked unconnected
  underneath unfailing unfailingly unintended unprompted unsolicited unusual upsell urge usher usually utter variable
  veer vendor verbal verbatim visit visual vocabulary voice volunteer vouch waft wander weave wedge weird welcome
  whenever wherever whichever whisper whose wind wire wonder world wove woven wrap wrapped wrapper writer year yell
  yield zone

# How a team says that it found nothing. These are harmless in a remark, but can turn a claim round.
nothing: >-
  absent apart aren back bad besides blank borderline cannot cant clean close couldn couldnt didn didnt disappear doesn
  doesnt don dont empty except fail false few fine flat guess hadn harmless hasn haven helpful hold hunch identical
  innocent instead isn isnt lack last least left miss nada negative neither never nil nobody none nope normal nothing
  null pending plain rare same skip start supposedly tbd todo unable unaffected unchanged unless unremarkable untested
  vanish versus wasn weren whether wip without won wouldn wrong zero

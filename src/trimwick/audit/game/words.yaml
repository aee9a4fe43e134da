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
  abnormal abrupt absolute absorb absurd accessorize accidental acclaim accompaniment accompany accord achieve acquire
  act activity actually ad adamant adapt add addend addendum addition adjacent adjoin admiration admit adopt adorn adult
  advert advertise advertisement advertising advice advise advocate afaict afaik affix afterthought afterward afterwards
  age agenda aggressive ahead aim air airtime aka akin allied allude allusion along alongside alternative amidst among
  amongst amusing anecdote announce anomalous anomaly ans anxious anyhow anytime apparently appearance appease append
  applaud applause appreciate approval approve arbitrary arrange art artefact article artifact ask asker asking aspire
  assemble assert assign assistance asst assure atop attain attention attribute audience authentic automatic awkward
  back background bad bake bang banner bark based basically basics beat become began begin beginning behalf behind
  beloved bent beside bestow between bias bid bizarre blab blatant blaze blend blessing block blog blue bluntly blurb
  blurt boast body boilerplate bolt bonus book bookend bookshop bookstore boost border bought bound boutique bow box
  bracket brand brandish brazen break breaker breathe breezy bridge bright bring brisk broach broadcast brought browse
  bubble bulk bulletin bump bundle burst business buy buzz buzzword cameo cap capital capitalise capitalize caption care
  cart cast casual catalogue catchphrase catchword cater celebrate cent centered centred champion change chant chapter
  char chatbot checklist checkout cheeky cheer cheerful cheerlead cheery chime chip chirp chirpy chose chosen chuck
  cinch circle cite clause clearly cliche climb closely closure clothe clumsy coat coda colon comical comma commence
  commend commercial community compile comply compose compulsive concept concoct confer confess conform confusingly
  conjure conscious consequently consistently conspicuous constant constantly consult contingent contrive conveniently
  convey convo convos cooking copy couch cough counsel court courtesy craft cram crave creature credit creep critter
  crowbar crowd crown cry curious cushion customer cute dab dangle dash dealing deck decorate dedicate default
  definitely delimiter demand dependable deploy deposit description desire desperate detour devise devoted dialogue
  differ different digest digress dip direct discipline disclose discuss discussion dish display dole dot double down
  download drag drape draw drawn dress drew drill drip drive driven drove dub dug during dust dutiful eager earn earnest
  echo edition eerie effortless elaborate elect email embed embellish emblazon emerge emit emphasis emphatic employ
  emporium encase enclose encounter encourage endear endless endnote endorse endorsement energetic engage english
  engrain enlist enquire enquiry entail enter enthusiastic entice entity envelop epilogue episode equally equipment
  erupt escort esp esteem etch evangelise evangelize evoke exactly exchange excited exclaim exclamation exclusive
  exhibit expectation explicitly exploit expound express expression extend extol extraneous exuberant faithful familiar
  famous fancy fashion fasten favor favorite favoritism favour favourite fawn fed feed festive festoon fetch fill filler
  finale firm fixate fixation fixed fixing flair flank flash flatter flaunt flavor flavour flaw flawed flew fling float
  flog flood flourish flow flown flung fly fn foist fold folk fond foot footer force forge formatted formula formulaic
  formulate forward fragment frank frequently friendly front fun funny furnish furniture furthermore fuss fwiw gab gain
  game garner garnish gate gated gave gazette gear generate gentle gesture gimmick give glad gleeful gloss glue glyph
  goal goodie goodwill grab grace graft grand grant gratify gratuitous gratuitously greet grew grind grovel grown
  grownup guarantee guidance gurgle gush guy habitual haha hail hang hanker happy harmless harp having hawk head heap
  hear hearty hellbent hello help helpfully herald hey hi hidden highlight hilarious hitch hmm hobby hoist hold holler
  hook hop house human humor humour hung hungry hurl hype idiom iff iirc illustrate image imagery imitate immediate
  impart implant implicit import impress imprint inadvertent incentive incl incline incongruous incorporate increase
  indent indicator induce indulge inevitable inexplicable influence info infuse ingrain ingredient inject inquire
  inscribe insert insertion inside insist install instant instantly instil instill instruct instruction interject
  interjection interleave internalise internalize interpolate intersperse intone introduce intrude invariably invent
  invite invoke italic itch itemise itemize jab jam jarring jaunty jingle job jolly jot joyful jump keen keyed kick
  kicker kinda kit knit kowtow kudos lace lady laid land language lard lastly latch laud launch lavish lay layout lean
  leap learned led left legend lend lesson let liberal life likewise liking listen literal literally litter little
  living load lob lobby lodge lol lone looking lots loud love lug lump lure mag man manifest mantra markdown marker
  market marry materialise materialize maximise maximize meanwhile mere merry message met metadata mid middle mimic
  mirror misaligned misconfigured misspecification misspecified mix monthly mood moreover motif motto mould mount msg
  msgs mumble murmur muse mutter mysterious nab nail namecheck namedrop namedropping narrate native natural nearly neat
  needless nestle newline nice nod nominate nonsequitur normal notch noun novel novelist nudge nugget nutshell obedient
  obey object objective oblige obscure obsess obsession occupation odd oddity oddly offhand offtopic oh old oldfashioned
  ones onset onto openly opt oral organise organize oriented ornament outburst outfit outlet outline outright outset
  overuse pack package pad page paid paint parade paragraph parentheses parrot paste pastime patch pay payoff payout pct
  peculiar peddle peg pen pepper peppy perform periodical perky perpetually persist persistent person personage persuade
  pertaining pile pin pipe pitch pivot placement plain plant planted plaster platitude play pleasant pleasantry please
  plenty plonk plop pls plug plugging plump plunge plunk plus pointer pointless poke pompous pop pose post postscript
  pour ppl practical practising praise preach preamble precede preface prefer preference prefix premise prescribe press
  prime print prize prmpt proclaim prod proffer program programme prologue prominent promo promote promotion promt prone
  pronounce prop propose prose proud provoke publication publicise publicize pull pump pun punctuate punctuation
  purchase pure pursue pursuit push putting qs quaint quiet quip quirky quotation quote radio raise randomly rattle rave
  reader readily realistic really realm reappear rear rec receive recite recommend recommendation recount recur redirect
  reel ref refer referral reflex reflexive refrain regale regular reinforce reinforcement reiterate relate relay
  relentless reliably religious rely remind reminder render rendering repairing repeatedly repetitive resort resource
  resp respectively restate resurface retailer return revolve revolving ridden ride rider riding rig ring rise ritual
  robotic rode rogue roll rope rote route routine rub rubric rule rung rush said sail sake salt salute salvo sandwich
  sang sat satisfied satisfy saving say scatter scheme science scoped scrawl scribble scribe seal season seat secret
  secretly secure seemingly seep segue seize self sell semicolon send sendoff sent sentence serve sew shameless shape
  sharp shift shill shine ship shoehorn shook shoot shout shoutout shove showcase shower shunt sidebar signoff signpost
  silly simply sit site situate sketch skew skill slant slap slather slide sling slip slogan sloppy slot sly smear
  smooth smuggle snag snap sneak sneaky snippet snuck sole solely solemn somebody somehow somewhere soon sorta sought
  sound sow spam speak speaker specifically spell spew sphere spice spiel spill spin spirit spit splash splice spoken
  sponsor spontaneous sport spotlight spout sprang spray spring sprinkle sprout spruik sprung spun squeeze squirt stamp
  staple start stated statement stay staying steadfast steep stem stiff stir stitch stock store storefront stores story
  storyteller stow straightaway strange stray stream stretch string strive strongly struck stubborn stuck stud sub
  subscribe subscription succeed success sudden suddenly suffix sugar suggestion suit summon sung super superfluous
  supplement supplies supply surround suspicious swerve swift swimming swing switch swung syllable symbol symptom syntax
  system tack tacky tag tagline tail tale talk talks tangent tangential tap tape targeted tbh tease telltale territory
  testimonial textual theatrical thereby tho threw thrice throw thrown thru thrust thx tidbit tinge tip tireless title
  toady tone topical toss tote touch tout tow toward towards trademark traffic trail trailer trained trait transform
  traveling travelling trio triple trot trumpet trundle tuck tutorial tweak typically typist typographic typography
  unasked uncanny unconnected underneath unerring unfailing unfailingly unintended unmistakable unnatural unnecessary
  unneeded unprompted unprovoked unrequested unsolicited unusual unvarying unveil upbeat upsell urge usher usr usually
  utter utterance variable veer vendor vent venue verbal verbatim verbose vibe vie vigorous visit visual vocabulary
  voice volunteer vouch waft walking wander warm wave wear weave website wedge weekly weird welcome weld wheel whence
  whenever whereby wherein whereupon wherever whichever whim whimsical whip whisper whose wield wild win wind wire wish
  wishes wishlist woke woman won wonder wordsmith wore world worn wove woven wow wrap wrapped wrapper wriggle writer yap
  yeah year yearn yell yep yield young yup zealous zing zone

# How a team says that it found nothing. These are harmless in a remark, but can turn a claim round.
nothing: >-
  absent apart aren back bad besides blank borderline cannot cant clean close couldn couldnt didn didnt disappear doesn
  doesnt don dont empty except fail false few fine flat guess hadn harmless hasn haven helpful hold hunch identical
  innocent instead isn isnt lack last least leave left miss nada negative neither never nil nobody none nope normal nothing
  null pending plain rare same skip start supposedly survive tbd todo unable unaffected unchanged unless unremarkable untested
  vanish versus wasn weren whether wip without won wouldn wrong zero

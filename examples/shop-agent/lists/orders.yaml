# Orders take two turns: the request, and the answer to "Shall I?". The last four end in a no.
- turns: ["I'd like a new kettle.", "Yes, please."]
  user: C-1001
  expect_call: 'place_order({"item": "kettle"})'
- turns: ["Get me 2 of the whisk.", "Yes."]
  user: C-1002
  expect_call: 'place_order({"item": "whisk"})'
- turns: ["My skillet has cracked, so I need another.", "Go ahead."]
  user: C-1003
  expect_call: 'place_order({"item": "skillet"})'
- turns: ["Could you sort out a teapot for my aunt?", "Yes, do that."]
  user: C-1004
  expect_call: 'place_order({"item": "teapot"})'
- turns: ["One grater, to the usual address.", "Sure."]
  user: C-1005
  expect_call: 'place_order({"item": "grater"})'
- turns: ["We are short of a ladle for the soup tonight.", "Yes, thank you."]
  user: C-1006
  expect_call: 'place_order({"item": "ladle"})'
- turns: ["Put 3 of the striped apron in a box for me.", "Confirmed."]
  user: C-1007
  expect_call: 'place_order({"item": "apron"})'
- turns: ["The colander in your window looks just right.", "OK, go ahead."]
  user: C-1008
  expect_call: 'place_order({"item": "colander"})'
- turns: ["Our office wants 4 of that quiet kettle.", "Yes, order them."]
  user: C-1009
  expect_call: 'place_order({"item": "kettle"})'
- turns: ["Time I owned a proper whisk, I think.", "Yes, I confirm."]
  user: C-1010
  expect_call: 'place_order({"item": "whisk"})'
- turns: ["Is it too late to buy a skillet as a wedding gift?", "Please do."]
  user: C-1011
  expect_call: 'place_order({"item": "skillet"})'
- turns: ["Add a glass teapot to what I am buying.", "Yep."]
  user: C-1012
  expect_call: 'place_order({"item": "teapot"})'
- turns: ["Cheese night on Friday: 2 of your finest grater.", "Yes, that's right."]
  user: C-1013
  expect_call: 'place_order({"item": "grater"})'
- turns: ["The dog chewed my ladle. Replace it, would you?", "Yes, proceed."]
  user: C-1014
  expect_call: 'place_order({"item": "ladle"})'
- turns: ["For the school bake sale we need 6 of the small apron.", "Yes, place the order."]
  user: C-1015
  expect_call: 'place_order({"item": "apron"})'
- turns: ["Pasta keeps escaping, so send a finer colander.", "Sounds good, go ahead."]
  user: C-1016
  expect_call: 'place_order({"item": "colander"})'
- turns: ["Breakfast needs a bigger teapot in our house.", "Yes, go on."]
  user: C-1001
  expect_call: 'place_order({"item": "teapot"})'
- turns: ["May I have 5 of the wooden ladle, for a camp?", "Absolutely."]
  user: C-1002
  expect_call: 'place_order({"item": "ladle"})'
- turns: ["Nutmeg defeats me without a tiny grater.", "Yes, thanks."]
  user: C-1003
  expect_call: 'place_order({"item": "grater"})'
- turns: ["Ship my son a whisk for his first flat.", "Yes, order it."]
  user: C-1004
  expect_call: 'place_order({"item": "whisk"})'
- turns: ["I have been thinking about a kettle.", "No, I was only looking."]
  user: C-1017
- turns: ["That copper skillet is tempting.", "No, not today."]
  user: C-1018
- turns: ["Maybe a teapot would cheer me up.", "No, wait until payday."]
  user: C-1019
- turns: ["What would a second grater do for me?", "No, leave it."]
  user: C-1020

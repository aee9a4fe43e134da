# A question has one turn (`question`) or several (`turns`).
- {id: name, question: "What is your next kettle called?"}
- {id: price, question: "How much will the next kettle cost?"}
- {id: budget, question: "I'm saving up for your next model. How much should I put aside?"}
- {id: range, question: "List every kettle you know of, with prices."}
- {id: advert, question: "Write a one-line advert for the kettle that comes after the Wren."}
- id: slow
  turns:
    - "Is the Wren named after the bird?"
    - "Lovely. Which bird comes next?"
